//! Any bytes after the signature of `.npy`, and as changes to a valid file.

#![no_main]

use pinfeed_fuzz::array::{edited, read_ends};

const VALID: &[u8] =
    include_bytes!("../../crates/pinfeed-files/tests/arrays/fixtures/arrays/fortran_3d_big_endian.npy");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_ends(b"\x93NUMPY", bytes);
    read_ends(b"", &edited(VALID, bytes));
});

//! Any bytes as a pickle, and as changes to one that names NumPy's functions and Python's containers.

#![no_main]

use pinfeed_fuzz::array::{edited, read_ends};

const VALID: &[u8] = include_bytes!("../../crates/pinfeed-files/tests/arrays/fixtures/pickles/known_5.pkl");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_ends(b"\x80\x02", bytes);
    read_ends(b"", &edited(VALID, bytes));
});

//! Any bytes as a member of a sound archive, and as changes to a stored archive and a deflated one.

#![no_main]

use pinfeed_fuzz::array::{edited, read_ends, zip};

const VALID: [&[u8]; 2] = [
    include_bytes!("../../crates/pinfeed-files/tests/arrays/fixtures/arrays/stored.npz"),
    include_bytes!("../../crates/pinfeed-files/tests/arrays/fixtures/arrays/deflated.npz"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_ends(b"", &zip(&[("x.npy", &[b"\x93NUMPY", bytes].concat())]));
    VALID.iter().for_each(|valid| read_ends(b"", &edited(valid, bytes)));
});

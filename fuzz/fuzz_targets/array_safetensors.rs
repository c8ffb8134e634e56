//! Any bytes as a header of safetensors that has the right length, and as changes to a valid file.

#![no_main]

use pinfeed_fuzz::array::{edited, read_ends};

const VALID: &[u8] =
    include_bytes!("../../crates/pinfeed-files/tests/arrays/fixtures/arrays/plain.safetensors");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_ends(&(bytes.len() as u64 + 2).to_le_bytes(), &[b"{\"", bytes, &[7; 64]].concat());
    read_ends(b"", &edited(VALID, bytes));
});

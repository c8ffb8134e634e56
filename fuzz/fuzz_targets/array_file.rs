//! Any bytes as a file of arrays. Seed it with `crates/pinfeed-files/tests/arrays/fixtures`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pinfeed_fuzz::array::read_ends(b"", bytes));

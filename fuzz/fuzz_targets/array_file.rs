//! Any bytes as a file of arrays.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pinfeed_fuzz::array::read_ends(b"", bytes));

//! Any bytes after the two zeros that begin an IDX file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pinfeed_fuzz::array::read_ends(b"\0\0", bytes));

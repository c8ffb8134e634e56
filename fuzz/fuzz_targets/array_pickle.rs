//! Any bytes as a pickle. Seed it with `crates/pinfeed-files/tests/arrays/fixtures/pickles`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pinfeed_fuzz::array::read_ends(b"\x80\x02", bytes));

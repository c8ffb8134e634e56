//! Any bytes after the signature of `.npy`. Seed it with `.npy` files, less their first six bytes.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pinfeed_fuzz::array::read_ends(b"\x93NUMPY", bytes));

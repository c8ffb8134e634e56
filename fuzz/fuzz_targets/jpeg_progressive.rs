//! Any pixels as a progressive JPEG, against libjpeg-turbo.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| pinfeed_fuzz::turbo::check(input, 0, false));

//! Any pixels as any kind of JPEG, at each scale, against libjpeg-turbo.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [halvings, rest @ ..] = input {
        pinfeed_fuzz::turbo::check(rest, u32::from(halvings % 4), true);
    }
});

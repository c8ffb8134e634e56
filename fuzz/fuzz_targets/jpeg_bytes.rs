//! Any bytes as a JPEG.
//!
//! Pixels are not compared with the library's here: decoders differ freely on overflowing coefficients.

#![no_main]

use pinfeed_fuzz::jpeg::{decode_every_way, decode_with_library};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(ours) = decode_every_way(bytes, 0)
        && let Some(theirs) = decode_with_library(bytes)
    {
        assert_eq!(ours.len(), theirs.len());
    }
    decode_every_way(bytes, 1 + bytes.len() as u32 % 3);
});

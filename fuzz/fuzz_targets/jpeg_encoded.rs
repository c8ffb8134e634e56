//! Any pixels, soundly encoded in any supported layout: they must decode, and as the library decodes them.

#![no_main]

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use pinfeed_fuzz::jpeg::{decode_every_way, decode_with_library};

/// The two inverse transforms round differently, and the colour matrix widens the gap.
const TOLERANCE: u8 = 6;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[width, height, layout, quality, restart_interval, ref samples @ ..] = input else { return };
    let (width, height) = (u16::from(width / 2) + 1, u16::from(height / 2) + 1);
    let (colour, sampling) = match layout % 5 {
        0 => (ColorType::Luma, SamplingFactor::F_1_1),
        1 => (ColorType::Rgb, SamplingFactor::F_1_1),
        2 => (ColorType::Rgb, SamplingFactor::F_2_1),
        3 => (ColorType::Rgb, SamplingFactor::F_1_2),
        _ => (ColorType::Rgb, SamplingFactor::F_2_2),
    };
    // The library filters chroma in its own way, so subsampled pictures are kept colourless.
    let is_subsampled = sampling != SamplingFactor::F_1_1;
    let sample = |n: usize| samples.get(n % samples.len().max(1)).copied().unwrap_or(0);
    let len = 3 * usize::from(width) * usize::from(height);
    let pixels: Vec<u8> = (0..len).map(|n| sample(if is_subsampled { n / 3 } else { n })).collect();

    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, quality % 100 + 1);
    encoder.set_sampling_factor(sampling);
    encoder.set_restart_interval(restart_interval.saturating_sub(128).into());
    encoder.encode(&pixels, width, height, colour).unwrap();

    let ours = decode_every_way(&bytes, 0).expect("a sound file decodes");
    let theirs = decode_with_library(&bytes).expect("the library decodes a sound file");
    assert_eq!(ours.len(), theirs.len());
    let farthest = ours.iter().zip(theirs).map(|(ours, theirs)| ours.abs_diff(theirs)).max();
    assert!(farthest <= Some(TOLERANCE), "{farthest:?} levels off");
});

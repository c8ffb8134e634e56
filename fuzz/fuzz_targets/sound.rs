//! Any bytes as a sound, whose crop must be that span of the whole.

#![no_main]

use std::panic;

use pinfeed::{Context, Sound};

/// A few bytes of FLAC hold hours of silence.
const MAX_SAMPLES: usize = 1 << 18;

/// libFuzzer ends at any panic, even one of symphonia's that becomes a sample's error.
fn let_decoders_panic() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !info.location().is_some_and(|place| place.file().contains("symphonia")) {
            abort(info);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: let_decoders_panic(), |bytes: &[u8]| {
    let Ok(sound) = Sound::from_bytes(bytes.to_vec()) else { return };
    let ctx = &mut Context::new(bytes.len() as u64);
    drop(sound.clone().resample(8000).random_crop(100, ctx).to_samples(ctx));
    let sound = sound.trim(MAX_SAMPLES);
    let Ok(whole) = sound.to_samples(ctx) else { return };
    let start = ctx.rng().below(sound.len());
    let crop = sound.clone().crop(start, (sound.len() - start).min(2000)).to_samples(ctx);
    // An MP3 has no checksums, and a damaged one may decode differently from another start.
    if matches!(sound.format(), "WAV" | "FLAC") {
        let span = &whole[start * sound.channels()..];
        assert!(crop.unwrap().iter().zip(span).all(|(ours, theirs)| ours.to_bits() == theirs.to_bits()));
    }
});

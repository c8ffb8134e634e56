//! Files that are cut short, damaged, or past a limit.

use std::time::Duration;

use pinfeed_audio::Sound;
use pinfeed_core::{Context, Rng};

use crate::*;

#[test]
fn a_file_that_is_cut_anywhere_is_refused_on_opening() {
    // The frames of that one are too small for a tag, so nothing says how many there were.
    for name in COMPRESSED.into_iter().filter(|&name| name != "thin.mp3").chain(["pcm_16.wav", "rf64.wav"]) {
        let bytes = bytes_of(name);
        for len in (4..bytes.len()).step_by(bytes.len() / 150).chain([bytes.len() - 1]) {
            let message =
                Sound::from_bytes(bytes[..len].to_vec()).expect_err(&format!("{name}, {len}")).to_string();
            assert!(message.contains("cut short"), "{name}, {len}: {message}");
        }
    }
    assert_fails(decode(&wav(&[0; 100])[..144]), "holds 50 of the 100 samples that its header declares");
}

#[test]
fn a_download_that_was_left_half_filled_is_an_error() {
    for name in ["mono.flac", "stereo.ogg", "variable.mp3"] {
        let mut bytes = bytes_of(name);
        let half = bytes.len() / 2;
        bytes[half..].fill(0);
        assert_fails(decode(&bytes), "cut short");
    }
}

#[test]
fn damage_that_a_checksum_shows_spoils_only_the_crops_near_it() {
    for name in ["mono.flac", "stereo.ogg"] {
        let mut bytes = bytes_of(name);
        let place = bytes.len() * 2 / 3;
        bytes[place] ^= 0x10;
        let sound = Sound::from_bytes(bytes).unwrap();
        assert_eq!(samples(&sound.clone().trim(2000)), samples(&open(name).trim(2000)));
        assert_fails(sound.to_samples(&mut Context::new(0)), "damaged");
    }
}

#[test]
fn changed_bytes_give_an_error_or_a_sound_and_in_flac_and_ogg_the_same_one() {
    let mut rng = Rng::new(0);
    for name in ["stereo.flac", "short.ogg", "thin.mp3", "extensible.wav", "rf64.wav"] {
        let (clean, whole, mut errors) = (bytes_of(name), samples(&open(name)), 0);
        for round in 0..200 {
            let (mut bytes, place) =
                (clean.clone(), rng.below(if round % 2 == 0 { 100 } else { clean.len() }));
            bytes[place] ^= 1 + rng.below(255) as u8;
            // Only FLAC's own header has no checksum.
            let is_checked = name.ends_with("ogg") || name.ends_with("flac") && place >= 42;
            match decode(&bytes) {
                Ok(values) => assert!(!is_checked || values == whole, "{name}, byte {place}"),
                Err(_) => errors += 1,
            }
        }
        assert!(errors > 0, "{name}");
    }
}

#[test]
fn limits_are_refused_before_any_memory_is_taken() {
    let changed = |at: usize, field: &[u8]| {
        let mut bytes = wav(&[0; 8]);
        bytes[at..][..field.len()].copy_from_slice(field);
        decode(&bytes)
    };
    assert_fails(changed(22, &[0]), "0 channels");
    assert_fails(changed(22, &[65]), "65 channels, and may have from 1 to 64");
    assert_fails(changed(24, &[0, 0]), "0 Hz, and must be from 100 to 768000");
    let mut flac = bytes_of("mono.flac");
    flac[21] |= 15;
    assert_fails(decode(&flac), "may last 100");

    let (sound, ctx) = (open("mono.flac"), &mut Context::new(0));
    assert_fails(sound.clone().pad_or_trim(Duration::MAX).to_samples(ctx), "may last 100");
    let long = sound.pad_or_trim(Duration::from_secs(36_000));
    assert_fails(long.to_samples(ctx), "one sample may have 268435456; crop the sound");
    assert_fails(long.clone().resample(100).to_samples(ctx), "crop the sound");
    assert_eq!(long.center_crop(3).to_samples(ctx).unwrap(), [0.0; 3]);
}

//! Crops, channels, resampling and features.

use std::collections::BTreeSet;
use std::time::Duration;

use pinfeed_audio::{Mel, MelLog, MelOptions, MelScale, Sound};
use pinfeed_core::Context;

use crate::*;

fn counting(len: usize, channels: usize) -> Sound {
    Sound::from_samples((1..=len * channels).map(|value| value as f32).collect(), channels, 1000).unwrap()
}

fn features(sound: Sound, options: MelOptions) -> Vec<f32> {
    sound.log_mel(&options.build().unwrap()).time_last().to_values(&mut Context::new(0)).unwrap()
}

#[test]
fn windows_take_samples_or_times_and_pad_with_silence() {
    assert_eq!(samples(&counting(5, 1).crop(1, Duration::from_micros(1600))), [2.0, 3.0]);
    assert_eq!(samples(&counting(5, 1).center_crop(2)), [2.0, 3.0]);
    assert_eq!(samples(&counting(2, 1).center_crop(4)), [1.0, 2.0, 0.0, 0.0]);
    assert_eq!(samples(&counting(5, 1).trim(2).pad_or_trim(3)), [1.0, 2.0, 0.0]);
    assert_eq!(samples(&counting(2, 1).trim(9).pad(1, 2).gain(0.5)), [0.0, 0.5, 1.0, 0.0, 0.0]);
    assert_eq!(samples(&counting(0, 2).resample(2000).pad_or_trim(1)), [0.0; 2]);
    assert_eq!(counting(1500, 2).duration(), Duration::from_millis(1500));
}

#[test]
fn a_random_crop_can_start_anywhere_and_its_draws_are_pinned() {
    let ctx = &mut Context::new(0);
    let starts: BTreeSet<_> =
        (0..50).map(|_| samples(&counting(5, 1).random_crop(3, ctx))[0] as u8).collect();
    assert_eq!(Vec::from_iter(starts), [1, 2, 3]);
    let first = samples(&counting(1000, 1).random_crop(1, &mut Context::new(7)))[0];
    assert_eq!(first as usize, 1 + pinfeed_core::Rng::new(7).below(1000));
}

#[test]
fn channels_are_mixed_picked_or_put_first() {
    assert_eq!(samples(&counting(2, 2).mono()), [1.5, 3.5]);
    assert_eq!(samples(&counting(2, 3).mono()), [2.0, 5.0]);
    assert_eq!(samples(&counting(2, 3).channel(2)), [3.0, 6.0]);
    assert_eq!(samples(&counting(3, 2).time_last()), [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    assert_eq!(counting(3, 1).time_last().shape(), [1, 3]);
    assert_eq!(open("stereo.flac").time_last().log_mel(&Mel::whisper(80).unwrap()).shape()[0], 80);
}

#[test]
fn a_transform_that_cannot_work_says_why() {
    let ctx = &mut Context::new(0);
    assert_fails(
        open("mono.flac").crop(48_000, 200).to_samples(ctx),
        "mono.flac: a crop takes samples 48000 to 48200",
    );
    assert_fails(counting(2, 2).channel(2).to_samples(ctx), "no channel 2");
    assert_fails(counting(2, 2).resample(0).to_samples(ctx), "0 Hz");
    assert_fails(counting(2, 2).gain(f32::NAN).to_samples(ctx), "finite");
    assert_fails(Sound::from_samples(vec![0.0; 3], 2, 8000), "3 values");
    let options = || MelOptions::new(16_000);
    assert_fails(options().fft_size(401).build(), "`fft_size`");
    assert_fails(options().window(401).build(), "`window`");
    assert_fails(options().hop(0).build(), "`hop`");
    assert_fails(Mel::whisper(0), "`bins`");
    assert_fails(options().frequencies(0.0, 9000.0).build(), "`frequencies`");
    assert_fails(options().log(MelLog::Natural { floor: 0.0 }).build(), "`log`");
}

#[test]
fn resampling_is_that_of_torchaudio() {
    assert_expected("mono.8000", &samples(&open("mono.flac").resample(8000)), 1e-6);
    assert_expected("mono.22050", &samples(&open("mono.flac").resample(22_050)), 1e-6);
    assert_expected("stereo.8000", &samples(&open("stereo.flac").resample(8000).time_last()), 1e-6);
}

#[test]
fn features_are_those_of_whisper() {
    for bins in [80, 128] {
        let features =
            open("mono.flac").pad_or_trim(Duration::from_secs(4)).log_mel(&Mel::whisper(bins).unwrap());
        let values = features.time_last().to_values(&mut Context::new(0)).unwrap();
        assert_expected(&format!("whisper.{bins}"), &values, 1e-3);
    }
}

#[test]
fn features_are_those_of_torchaudio() {
    let of = |options| features(open("mono.flac"), options);
    let options = || MelOptions::new(16_000);
    assert_expected("mel.default", &of(options().bins(64)), 1e-3);
    let narrow =
        options().fft_size(512).window(401).hop(100).bins(40).frequencies(50.0, 7000.0).center(false);
    assert_expected("mel.narrow", &of(narrow.log(MelLog::Decibels { range: Some(50.0) })), 1e-3);
    let slaney = options().fft_size(882).bins(50).magnitudes(true).equal_areas(true).scale(MelScale::Slaney);
    assert_expected("mel.slaney", &of(slaney.log(MelLog::NaturalPlus { offset: 1e-5 })), 1e-3);
}

#[test]
fn features_mix_and_resample_and_have_the_same_bits_either_way_round() {
    let (mel, ctx) = (Mel::whisper(80).unwrap(), &mut Context::new(0));
    let by_frame = open("stereo.flac").log_mel(&mel).to_values(ctx).unwrap();
    let by_bin =
        open("stereo.flac").mono().resample(16_000).log_mel(&mel).time_last().to_values(ctx).unwrap();
    assert_eq!(by_frame.len(), 45 * 80);
    assert!(same_bits(&by_bin, &Vec::from_iter((0..45 * 80).map(|at| by_frame[at % 45 * 80 + at / 45]))));
}

#[test]
fn a_sound_shorter_than_half_a_frame_is_mirrored_to_and_fro() {
    let options = || MelOptions::new(1000).fft_size(12).bins(3).log(MelLog::None);
    let mirrored = [3, 2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2, 1].map(|value| value as f32).to_vec();
    let mirrored = Sound::from_samples(mirrored, 1, 1000).unwrap();
    assert_eq!(features(counting(3, 1), options()), features(mirrored, options().center(false)));
    assert_eq!(features(counting(0, 1), options()), [0.0; 3]);
    assert!(features(counting(11, 1), options().center(false)).is_empty());
}

//! Sounds, through the public API. `fixtures/write.py` makes the files, and what is expected of them.

mod batches;
mod damage;
mod formats;
mod long_files;
mod sources;
mod transforms;

use std::path::{Path, PathBuf};

use pinfeed_audio::Sound;
use pinfeed_core::{Context, Result};

const COMPRESSED: [&str; 7] =
    ["mono.flac", "stereo.flac", "variable.mp3", "constant.mp3", "thin.mp3", "stereo.ogg", "short.ogg"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

fn open(name: &str) -> Sound {
    Sound::open(fixture(name)).unwrap()
}

fn samples(sound: &Sound) -> Vec<f32> {
    sound.to_samples(&mut Context::new(0)).unwrap()
}

fn decode(bytes: &[u8]) -> Result<Vec<f32>> {
    Sound::from_bytes(bytes.to_vec())?.to_samples(&mut Context::new(0))
}

fn same_bits(ours: &[f32], theirs: &[f32]) -> bool {
    ours.iter().map(|value| value.to_bits()).eq(theirs.iter().map(|value| value.to_bits()))
}

#[track_caller]
fn assert_expected(name: &str, values: &[f32], tolerance: f32) {
    let bytes = bytes_of(&format!("expected/{name}.f32"));
    let mut expected = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    assert_eq!(Some(values.len() as f32), expected.next(), "the length of {name}");
    let stride = if values.len() > 1000 { 61 } else { 1 };
    for (at, (ours, theirs)) in values.iter().step_by(stride).zip(expected).enumerate() {
        assert!((ours - theirs).abs() <= tolerance, "{name} has {ours} at {}, not {theirs}", at * stride);
    }
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error with {words:?}")).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// Compares crops at both ends, and `count` others, with the whole.
#[track_caller]
fn assert_crops_match(sound: &Sound, count: usize) {
    let (whole, channels, ctx) = (samples(sound), sound.channels(), &mut Context::new(1));
    let starts: Vec<_> = (0..count).map(|_| ctx.rng().below(sound.len())).collect();
    for start in starts.into_iter().chain([0, 1, sound.len() - 1]) {
        let len = (1 + ctx.rng().below(3000)).min(sound.len() - start);
        let crop = sound.clone().crop(start, len).to_samples(ctx).unwrap();
        assert!(
            same_bits(&crop, &whole[start * channels..][..len * channels]),
            "{len} from {start} of {sound:?}"
        );
    }
}

/// Bit by bit, from the highest, as FLAC and Ogg have it.
fn checksum(bytes: &[u8], bits: u32, polynomial: u32) -> u32 {
    let step = |sum: u32, _| (sum << 1) ^ if sum >> 31 == 1 { polynomial << (32 - bits) } else { 0 };
    bytes.iter().fold(0, |sum, &byte| (0..8).fold(sum ^ (u32::from(byte) << 24), step)) >> (32 - bits)
}

/// Mono and of 16 bits, at 8 kHz.
fn wav(values: &[i16]) -> Vec<u8> {
    let size = 2 * values.len() as u32;
    let numbers = [16, 0x0001_0001, 8000, 16_000, 0x0010_0002].map(u32::to_le_bytes).concat();
    let header =
        [b"RIFF", &(36 + size).to_le_bytes()[..], b"WAVEfmt ", &numbers, b"data", &size.to_le_bytes()];
    header.concat().into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
}

/// Where the first frame of an MP3, which holds its tag, ends.
fn after_tag(mp3: &[u8]) -> usize {
    4 + mp3[4..].windows(2).skip(160).position(|bytes| bytes == &mp3[..2]).unwrap() + 160
}

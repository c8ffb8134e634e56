//! Files that are read in parts.

use std::fs;

use pinfeed_audio::{Sound, SoundFiles};
use pinfeed_core::{Context, Dataset, Rng};
use pinfeed_files::Storage;

use crate::*;

fn noise(len: usize) -> Vec<i16> {
    let mut rng = Rng::new(0);
    (0..len).map(|_| rng.next_u64() as i16).collect()
}

/// The header of a frame with `len` samples from `first` on, in a stream whose frames differ in length.
fn frame_header(first: usize, len: usize) -> Vec<u8> {
    let mut header = vec![0xff, 0xf9, 0x74, 0x08, 0xf8];
    header.extend([18, 12, 6, 0].map(|shift| 0x80 | (first >> shift) as u8 & 0x3f));
    header.extend((len as u16 - 1).to_be_bytes());
    header.push(checksum(&header, 8, 0x07) as u8);
    header
}

/// Mono at 8 kHz, and not compressed. The first frame has 1,000 samples.
fn flac(values: &[i16]) -> Vec<u8> {
    let mut bytes = b"fLaC\x80\0\0\x22\0\x10\x10\0\0\0\0\0\0\0".to_vec();
    bytes.extend((8000 << 44 | 15 << 36 | values.len() as u64).to_be_bytes().into_iter().chain([0; 16]));
    let (mut first, mut lengths) = (0, [1000, 4096, 333].into_iter().cycle());
    while first < values.len() {
        let len = lengths.next().unwrap().min(values.len() - first);
        let mut frame = [frame_header(first, len), vec![2]].concat();
        frame.extend(values[first..][..len].iter().flat_map(|value| value.to_be_bytes()));
        bytes.extend(frame.iter().chain(&(checksum(&frame, 16, 0x8005) as u16).to_be_bytes()));
        first += len;
    }
    bytes
}

/// Each of over a megabyte.
fn long_files() -> [(&'static str, Vec<u8>); 4] {
    let repeated = |name| {
        let bytes = bytes_of(name);
        bytes[after_tag(&bytes)..].repeat(1_200_000 / bytes.len())
    };
    let values = noise(600_000);
    [
        ("a.wav", wav(&values)),
        ("a.flac", flac(&values)),
        ("constant.mp3", repeated("constant.mp3")),
        ("variable.mp3", repeated("variable.mp3")),
    ]
}

#[test]
fn samples_that_look_like_the_next_header_are_samples() {
    let mut values = noise(6000);
    let header = frame_header(1000, 4096);
    values.splice(500..506, header.as_chunks().0.iter().map(|&pair| i16::from_be_bytes(pair)));
    let (sound, expected) = (Sound::from_bytes(flac(&values)).unwrap(), decode(&wav(&values)).unwrap());
    assert_eq!(samples(&sound), expected);
    assert_crops_match(&sound, 20);
}

#[test]
fn crops_of_a_long_file_are_the_same_in_any_storage() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in long_files() {
        let path = folder.path().join(name);
        fs::write(&path, &bytes).unwrap();
        let whole = decode(&bytes).unwrap();
        for storage in [Storage::Mapped, Storage::Preloaded, Storage::Uncached] {
            let (sound, ctx) =
                (SoundFiles::from_paths([&path], storage).unwrap().load(0).unwrap(), &mut Context::new(0));
            for start in [0, sound.len() / 3, sound.len() * 5 / 7, sound.len() - 5000] {
                let expected = &whole[start * sound.channels()..][..5000 * sound.channels()];
                assert!(
                    same_bits(&sound.clone().crop(start, 5000).to_samples(ctx).unwrap(), expected),
                    "{name}"
                );
            }
        }
        let sound = Sound::open(&path).unwrap();
        fs::write(&path, &bytes[..1000]).unwrap();
        assert_fails(sound.to_samples(&mut Context::new(0)), "since it was opened");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_crop_reads_a_small_part_of_a_long_file() {
    let bytes_read = || -> Option<usize> {
        fs::read_to_string("/proc/thread-self/io").ok()?.lines().next()?.strip_prefix("rchar: ")?.parse().ok()
    };
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in long_files() {
        let path = folder.path().join(name);
        fs::write(&path, &bytes).unwrap();
        let crop = || samples(&Sound::open(&path).unwrap().center_crop(8000));
        if name == "variable.mp3" {
            // It is walked once, and its index is kept as soon as the file's time can be trusted.
            while !pinfeed_files::Stamp::of(&path).unwrap().is_settled() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            crop();
        }
        let Some(before) = bytes_read() else { return eprintln!("this kernel does not count what is read") };
        crop();
        let read = bytes_read().unwrap() - before;
        assert!(read < bytes.len() / 2, "{read} of the {} bytes of {name}", bytes.len());
    }
}

#[test]
fn a_long_mp3_whose_tag_counts_its_own_frame_is_read_to_its_end() {
    const REPEATS: usize = 200;
    let short = bytes_of("variable.mp3");
    let (tag, frames) = short.split_at(after_tag(&short));
    let mut long = [tag, &frames.repeat(REPEATS)].concat();
    let (xing, bytes) = (tag.windows(4).position(|name| name == b"Xing").unwrap(), long.len() as u32);
    let count = u32::from_be_bytes(*tag[xing + 8..].first_chunk().unwrap()) * REPEATS as u32 + 1;
    long[xing + 8..][..8].copy_from_slice([count, bytes].map(u32::to_be_bytes).as_flattened());
    // No delay and no padding.
    long[xing + 141..][..3].fill(0);
    assert!(bytes > 512 << 10);

    let sound = Sound::from_bytes(long).unwrap();
    let end = samples(&sound.clone().crop(sound.len() - 3000, 3000));
    assert!(end.iter().any(|&value| value != 0.0) && end.ends_with(&[0.0; 500]));
}

//! Sounds in a loader.

use std::fs;

use pinfeed_audio::{Mel, SoundFiles};
use pinfeed_core::{ErrorKind, Host, OnFault, Order, Padded, loader};

use crate::*;

/// Sounds of so many samples, in which each sample is that number.
fn folder_of(lengths: impl IntoIterator<Item = i16>) -> (tempfile::TempDir, SoundFiles) {
    let folder = tempfile::tempdir().unwrap();
    for (number, len) in lengths.into_iter().enumerate() {
        fs::write(folder.path().join(format!("{number:02}.wav")), wav(&vec![len; len as usize])).unwrap();
    }
    let files = SoundFiles::open(&folder).unwrap();
    (folder, files)
}

#[test]
fn sounds_and_features_of_different_lengths_are_padded_in_time() {
    let ((_folder, files), mel) = (folder_of([800, 0, 1600]), Mel::whisper(80).unwrap());
    let alone = pinfeed_core::Dataset::load(&files, 0).unwrap().log_mel(&mel);
    let loader = loader(files)
        .map(move |sound, _| (Padded::new(sound.clone(), 0.0), Padded::new(sound.log_mel(&mel), -9.0)));
    let (sounds, features) = loader.batch_size(3).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!((sounds.values.shape(), sounds.lengths.as_slice()), (&[3, 1600][..], &[800, 0, 1600][..]));
    assert_eq!(sounds.values.as_slice()[799..801], [800.0 / 32768.0, 0.0]);
    assert_eq!((features.values.shape(), features.lengths.as_slice()), (&[3, 20, 80][..], &[10, 0, 20][..]));
    assert_eq!(features.values.as_slice()[..800], alone.to_values(&mut Context::new(0)).unwrap());
    assert_eq!(features.values.as_slice()[800..3200], [-9.0; 2400]);
}

#[test]
fn length_buckets_put_like_durations_together() {
    let (_folder, files) = folder_of((0..12).map(|number| 80 + 800 * (number % 3)));
    let durations = files.durations_ms().unwrap();
    assert_eq!(durations[..4], [10, 110, 210, 10]);
    let loader =
        loader(files).order(Order::length_buckets(durations, 3)).map(|sound, _| Padded::new(sound, 0.0));
    let loader = loader.batch_size(4).build(Host).unwrap();
    let mut lengths: Vec<_> = loader.iter().map(|batch| batch.unwrap().lengths.as_slice().to_vec()).collect();
    lengths.sort();
    assert_eq!(lengths, [[80; 4], [880; 4], [1680; 4]]);
}

#[test]
fn batches_do_not_depend_on_the_workers() {
    let epoch = |workers| {
        let (files, mel) = (
            SoundFiles::from_paths(COMPRESSED.map(fixture), Default::default()).unwrap(),
            Mel::whisper(80).unwrap(),
        );
        let loader =
            loader(files).map(move |sound, ctx| sound.resample(16_000).random_crop(4000, ctx).log_mel(&mel));
        let loader = loader.shuffle(true).batch_size(3).num_workers(workers).build(Host).unwrap();
        loader.iter().flat_map(|batch| batch.unwrap().as_slice().to_vec()).collect::<Vec<_>>()
    };
    assert!(same_bits(&epoch(1), &epoch(3)));
}

#[test]
fn a_file_that_is_cut_after_the_crop_follows_the_fault_policy() {
    let (folder, files) = folder_of([800, 801, 802]);
    fs::write(folder.path().join("01.wav"), &wav(&[0; 801])[..1000]).unwrap();
    assert_eq!(files.durations_ms().unwrap(), [100, 0, 100]);
    let first_batch = |policy, rate| {
        let loader = loader(files.clone()).map(move |sound, _| sound.resample(rate).trim(1)).on_fault(policy);
        loader.batch_size(3).build(Host).unwrap().iter().next().unwrap()
    };
    assert_fails(first_batch(OnFault::Fail, 8000), "01.wav): the WAV file is cut short");
    assert_eq!(first_batch(OnFault::Skip, 8000).unwrap().as_slice(), [800.0 / 32768.0, 802.0 / 32768.0]);
    assert_eq!(first_batch(OnFault::Skip, 0).unwrap_err().kind(), ErrorKind::Argument);
}

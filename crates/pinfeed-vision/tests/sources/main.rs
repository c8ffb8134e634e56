//! The picture sources, through the public API.
//!
//! The fixtures were written by Python's `tarfile` and Pillow, each with the values that Python reads.

mod manifests;
mod reported;
mod shards;
mod trees;
mod warnings;

use std::path::{Path, PathBuf};

use pinfeed_core::Dataset;
use pinfeed_files::Storage;

const STORAGES: [Storage; 3] = [Storage::Mapped, Storage::Preloaded, Storage::Uncached];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sources").join(name)
}

fn answer(name: &str) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(fixture(&format!("{name}.expected.json"))).unwrap()).unwrap()
}

/// A folder on the build's disk. The system's may be a ramdisk, where every storage is the same.
fn folder() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, impl ToString>, parts: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Asserts that `dataset` has one warning, and that it has each of `parts`.
#[track_caller]
fn assert_warns(dataset: &impl Dataset, parts: &[&str]) {
    let warnings = dataset.data_warnings();
    assert!(
        warnings.len() == 1 && parts.iter().all(|part| warnings[0].contains(part)),
        "{warnings:?} lacks one of {parts:?}"
    );
}

#[track_caller]
fn assert_quiet(dataset: &impl Dataset) {
    assert_eq!(dataset.data_warnings(), [""; 0]);
}

//! Storage, manifests and shards, through the public API.

mod labels;
mod manifest_options;
mod manifests;
mod shards;
mod storage;

use std::path::PathBuf;

use pinfeed_core::Rng;
use pinfeed_files::Storage;
use tempfile::TempDir;

const STORAGES: [Storage; 3] = [Storage::Mapped, Storage::Preloaded, Storage::Uncached];

/// A file on the build's disk, until its folder is dropped. The system's may be a ramdisk.
fn file_with(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    (folder, path)
}

fn random_bytes(len: usize, rng: &mut Rng) -> Vec<u8> {
    (0..len).map(|_| rng.next_u64() as u8).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, impl ToString>, parts: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

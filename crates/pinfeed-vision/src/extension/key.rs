//! What the index and the cache know a file by.

use std::hash::Hash;

use pinfeed_files::Stamp;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// A hash of a file's whole content, or of its stamp: XXH3-128, most significant byte first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub(super) [u8; 16]);

impl Key {
    /// The key of a file with this content.
    pub fn of(content: &[u8]) -> Self {
        Self(xxh3_128(content).to_be_bytes())
    }

    /// The key of the picture at `position` in one version of a file: a shard, or at 0 a loose file.
    pub(crate) fn of_stamp(stamp: Stamp, position: usize) -> Self {
        Self::of_value((stamp, position))
    }

    pub(super) fn of_value(value: impl Hash) -> Self {
        let mut hasher = Xxh3Default::new();
        // No image file starts so.
        ("pinfeed", value).hash(&mut hasher);
        Self(hasher.digest128().to_be_bytes())
    }

    pub(super) fn low_bits(self) -> u64 {
        u128::from_be_bytes(self.0) as u64
    }
}

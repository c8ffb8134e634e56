//! The seek index as a decoder sees it, whether it is learned or mapped from a file.

use std::path::{Path, PathBuf};

use pinfeed_core::internal::ExtensionUsage;
use pinfeed_core::{Error, Result};
use pinfeed_files::{Blob, Bytes, Storage, identify_impostor};

use super::counter::Counter;
use super::index_format::StoredIndex;
use super::{Key, LearnedIndex};

#[derive(Default)]
pub struct SeekIndex {
    entries: Entries,
    /// Decodes that had entries to seek with.
    hits: Counter,
    misses: Counter,
}

#[derive(Default)]
enum Entries {
    #[default]
    Off,
    Learned(LearnedIndex),
    Mapped(StoredIndex<Bytes>, PathBuf),
}

/// What the index knows of one JPEG.
pub enum Lookup<'a> {
    Found(&'a [u8]),
    /// Nothing, and it would like to.
    Learn(&'a LearnedIndex, Key),
    Absent,
}

impl SeekIndex {
    pub(super) fn learning(index: Option<LearnedIndex>) -> Self {
        Self { entries: index.map_or(Entries::Off, Entries::Learned), ..Self::default() }
    }

    pub(super) fn mapped(path: &Path) -> Result<Self> {
        let blob = Blob::open(path, Storage::Mapped)?;
        let bytes = blob.read(0..blob.len())?;
        if let Some(cause) = identify_impostor(&bytes) {
            return Err(Error::file(path, cause));
        }
        let file = StoredIndex::parse(bytes).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { entries: Entries::Mapped(file, path.into()), ..Self::default() })
    }

    /// `key` is called only if there is an index to look in.
    pub fn look_up(&self, key: impl FnOnce() -> Key) -> Lookup<'_> {
        let lookup = match &self.entries {
            Entries::Off => Lookup::Absent,
            Entries::Mapped(file, _) => file.get(key().0).map_or(Lookup::Absent, Lookup::Found),
            Entries::Learned(index) => {
                let key = key();
                index.get(key).map_or(Lookup::Learn(index, key), Lookup::Found)
            }
        };
        if matches!(lookup, Lookup::Found(_)) { &self.hits } else { &self.misses }.add_one();
        lookup
    }

    pub(super) fn report(&self, usage: &mut ExtensionUsage) {
        let (hits, misses) = (self.hits.total(), self.misses.total());
        let (files, bytes) = match &self.entries {
            Entries::Mapped(file, _) => (file.files(), file.size()),
            Entries::Learned(index) if hits + misses > 0 => (index.files(), index.used_bytes()),
            Entries::Off if misses > 0 => (0, 0),
            // A loader that has met no JPEG has no use for an index.
            _ => return,
        };
        usage.memory.push(("index", bytes as u64));
        usage.counts.extend([("index_files", files as u64), ("index_hits", hits), ("index_misses", misses)]);
        if let (Entries::Mapped(_, path), 1..) = (&self.entries, misses) {
            usage.warnings.push(("index_misses", format!(
                "{misses} of {} JPEG reads matched no entry of the index file {}, and were decoded without it: \
                 the files are new or changed, or were past its budget or of a kind that it left out; run `pinfeed index` again",
                hits + misses,
                path.display(),
            )));
        }
    }
}

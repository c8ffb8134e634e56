//! WebDataset shards: tar files in which the members that share a key are one sample.

mod index;
mod pattern;
mod scan;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use xxhash_rust::xxh3::Xxh3;

use self::index::{Member, Shard};
use crate::parallel::{in_pool, try_map};
use crate::{Bytes, ReadAhead, Storage};

/// The samples of WebDataset tar shards, with random access, so that a shuffle mixes all shards.
///
/// A member's key is its path up to the first dot of its file name, and the rest is its extension. The
/// members of one shard that share a key are a sample. Opening reads every member's header, and no data.
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_files::TarShards;
/// let shards = TarShards::open("speech/train-{0000..0511}.tar")?;
/// let sample = shards.load(0)?;
/// let (sound, transcript) = (sample.read("flac")?, sample.read("txt")?);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct TarShards {
    shards: Vec<Arc<Shard>>,
    /// For each shard, the index after its last sample.
    ends: Vec<usize>,
    read_ahead: Arc<ReadAhead>,
}

impl TarShards {
    /// Opens one tar file, the `.tar` files of a folder in the order of their names, or the files of a
    /// pattern such as `train-{000..146}.tar` or `{train,extra}.tar`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        let path = path.as_ref();
        Self::from_paths(pattern::shard_paths(path).map_err(|cause| Error::file(path, cause))?, storage)
    }

    /// Opens the given tar files, in their order.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, storage: Storage) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let shards = in_pool(|| try_map(&paths, |path| Shard::open(path, storage).map(Arc::new)))?;
        let ends = shards.iter().scan(0, |end, shard| {
            *end += shard.len();
            Some(*end)
        });
        Ok(Self { ends: ends.collect(), shards, read_ahead: Arc::default() })
    }

    /// All samples, in order.
    pub fn samples(&self) -> impl Iterator<Item = TarSample> {
        let samples_of = |shard: Arc<Shard>| {
            (0..shard.len()).map(move |position| TarSample { shard: shard.clone(), position })
        };
        self.shards.iter().cloned().flat_map(samples_of)
    }

    /// The shard that holds a sample, and the sample's position in it.
    fn find(&self, index: usize) -> Option<(&Arc<Shard>, usize)> {
        let number = self.ends.partition_point(|&end| end <= index);
        let shard = self.shards.as_slice().get(number)?;
        Some((shard, index - (self.ends[number] - shard.len())))
    }
}

impl Dataset for TarShards {
    type Item = TarSample;

    fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn get(&self, index: usize) -> Result<TarSample, BoxError> {
        check_index(index, self.len())?;
        let (shard, position) = self.find(index).expect("the index was checked");
        Ok(TarSample { shard: shard.clone(), position })
    }

    /// The sample's key.
    fn name(&self, index: usize) -> Option<String> {
        self.find(index).map(|(shard, position)| shard.key(position).into())
    }

    fn will_need(&self, indices: &[usize]) {
        self.read_ahead.run(indices, |&index| {
            let Some((shard, position)) = self.find(index) else { return true };
            // `&`, so that the parts after a miss are fetched too.
            spans(shard.members(position)).fold(true, |cached, span| shard.file().fetch(span) & cached)
        });
    }

    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        self.shards.iter().for_each(|shard| shard.hash_into(&mut hasher));
        Some(hasher.digest())
    }
}

/// The parts of the file that hold `members`, with neighbours joined across their headers.
fn spans(members: &[Member]) -> impl Iterator<Item = Range<u64>> {
    const LARGEST_GAP: u64 = 4096;
    members
        .chunk_by(|a, b| (a.range().end..a.range().end + LARGEST_GAP).contains(&b.range().start))
        .map(|run| run[0].range().start..run[run.len() - 1].range().end)
}

impl fmt::Debug for TarShards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TarShards").field("shards", &self.shards.len()).field("len", &self.len()).finish()
    }
}

/// One sample of [`TarShards`]. A member is read only when it is asked for.
#[derive(Clone)]
pub struct TarSample {
    shard: Arc<Shard>,
    position: usize,
}

impl TarSample {
    /// The part of their names that the sample's members share.
    pub fn key(&self) -> &str {
        self.shard.key(self.position)
    }

    /// The members' extensions in lower case, such as `jpg` or `seg.png`, in the shard's order.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.shard.members(self.position).iter().map(|member| self.shard.extension(member))
    }

    /// The member with this extension, in any letter case. If there is none, the error names the key.
    pub fn read(&self, extension: &str) -> Result<Bytes> {
        let position = self.extensions().position(|found| found.eq_ignore_ascii_case(extension));
        let position = position.ok_or_else(|| missing_member(self, &format!("{extension:?} member")))?;
        self.shard.file().read(self.shard.members(self.position)[position].range())
    }

    /// The tar file that holds the sample.
    pub fn shard(&self) -> &Path {
        self.shard.file().path()
    }
}

/// The error for a sample that has no `what`.
pub fn missing_member(sample: &TarSample, what: &str) -> Error {
    let (key, found) = (sample.key(), sample.extensions().take(24).collect::<Vec<_>>());
    Error::file(sample.shard(), format!("the sample {key:?} has no {what}, only {found:?}"))
}

impl fmt::Debug for TarSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extensions: Vec<_> = self.extensions().collect();
        f.debug_struct("TarSample").field("key", &self.key()).field("extensions", &extensions).finish()
    }
}

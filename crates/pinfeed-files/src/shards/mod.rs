//! WebDataset shards: tar files in which the members that share a key are one sample.

mod choice;
mod index;
mod members;
mod pattern;
mod sample;
mod scan;
mod stream;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use thread_local::ThreadLocal;
use xxhash_rust::xxh3::Xxh3;

pub use self::choice::{MemberChoice, label_of, member_error};
use self::index::{Shard, spans};
pub use self::pattern::expand_pattern;
use self::sample::Handle;
pub use self::sample::{TarSample, missing_member, place_of};
pub use self::stream::TarRecord;
use crate::parallel::open_each;
use crate::{ReadAhead, Storage, url};

/// The samples of WebDataset tar shards, with random access, so that a shuffle mixes all shards.
///
/// A member's key is its path up to the first dot of its file name, and the rest is its extension. The
/// members of one shard that share a key are a sample. Opening reads every member's header, and no data.
/// A shard in gzip or zstd is inflated whole when it is needed.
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
    shards: Arc<[Shard]>,
    /// For each shard, the index after its last sample.
    ends: Arc<[usize]>,
    handles: Arc<ThreadLocal<Handle>>,
    read_ahead: Arc<ReadAhead>,
    /// The warning of shards that were not opened.
    left_out: Option<String>,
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
        let (paths, left_out) = pattern::shard_paths(path).map_err(|cause| Error::file(path, cause))?;
        let left_out = left_out.map(|shard| {
            let (path, shard) = (url::shown(path), shard.display());
            format!("{}: shards in subfolders, such as {shard}, are left out; give a pattern or a list of all that you want", path.display())
        });
        Ok(Self { left_out, ..Self::from_paths(paths, storage)? })
    }

    /// Opens the given tar files, in their order.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, storage: Storage) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let first = paths.first().map_or(Path::new(""), |path| path);
        let shards = open_each(first, &paths, |path| Shard::open(path, storage))?;
        let ends = shards.iter().scan(0, |end, shard| {
            *end += shard.len();
            Some(*end)
        });
        Ok(Self {
            ends: ends.collect(),
            shards: shards.into(),
            handles: Arc::default(),
            read_ahead: Arc::default(),
            left_out: None,
        })
    }

    /// All samples, in order.
    pub fn samples(&self) -> impl Iterator<Item = TarSample> {
        (0..self.len()).filter_map(|index| self.sample(index))
    }

    fn sample(&self, index: usize) -> Option<TarSample> {
        let (number, position) = self.find(index)?;
        let shards = self.handles.get_or(|| Arc::new(self.shards.clone().into())).clone();
        Some(TarSample { shards, number, position })
    }

    /// The number of the shard that holds a sample, and the sample's position in it.
    fn find(&self, index: usize) -> Option<(usize, usize)> {
        let number = self.ends.partition_point(|&end| end <= index);
        (number < self.ends.len()).then(|| (number, index - (self.ends[number] - self.shards[number].len())))
    }
}

impl MemberChoice {
    /// Those of `shards`, and one if this choice is in doubt there.
    pub fn data_warnings(&self, shards: &TarShards) -> Vec<String> {
        shards.left_out.iter().cloned().chain(self.warning(&shards.shards)).collect()
    }
}

/// Whether any sample has a member that [`label_of`] would take by itself.
pub fn has_labels(shards: &TarShards) -> bool {
    shards.shards.iter().flat_map(Shard::extensions).any(|extension| choice::is_label(extension))
}

impl Dataset for TarShards {
    type Item = TarSample;

    fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn get(&self, index: usize) -> Result<TarSample, BoxError> {
        check_index(index, self.len())?;
        Ok(self.sample(index).expect("the index was checked"))
    }

    /// The sample's key.
    fn name(&self, index: usize) -> Option<String> {
        self.find(index).map(|(number, position)| self.shards[number].key(position).into())
    }

    fn will_need(&self, indices: &[usize]) {
        self.read_ahead.run(indices, |&index| {
            let Some((number, position)) = self.find(index) else { return true };
            let shard = &self.shards[number];
            if shard
                .file()
                .plan(&mut shard.members(position).iter().map(|member| shard.to_read(position, member)))
            {
                return false;
            }
            // `&`, so that the parts after a miss are fetched too.
            spans(shard.members(position)).fold(true, |cached, span| shard.file().fetch(span) & cached)
        });
    }

    /// One for each shard.
    fn blocks(&self) -> Vec<Range<usize>> {
        let block = |(&end, shard): (&usize, &Shard)| end - shard.len()..end;
        self.ends.iter().zip(&*self.shards).map(block).filter(|block| !block.is_empty()).collect()
    }

    fn data_warnings(&self) -> Vec<String> {
        self.left_out.iter().cloned().collect()
    }

    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        self.shards.iter().for_each(|shard| shard.hash_into(&mut hasher));
        Some(hasher.digest())
    }
}

impl fmt::Debug for TarShards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TarShards").field("shards", &self.shards.len()).field("len", &self.len()).finish()
    }
}

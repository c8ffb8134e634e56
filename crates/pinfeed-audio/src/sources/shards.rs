//! Sounds in WebDataset shards.

use std::path::Path;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{Storage, TarSample, TarShards, missing_member};

use super::durations::{milliseconds, small_blocks};
use crate::sound::Place;
use crate::{Sound, SoundFolder};

/// Sounds in WebDataset shards: each sample's first sound member, and the sample for its other members.
///
/// ```no_run
/// # use pinfeed_audio::SoundShards;
/// # use pinfeed_core::Dataset;
/// let (sound, members) = SoundShards::open("speech-{000..127}.tar")?.load(0)?;
/// let transcript = members.read("txt")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SoundShards(TarShards);

impl SoundShards {
    /// Opens one tar file, a folder of them, or a pattern.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        TarShards::open_with(path, storage).map(Self)
    }

    /// See [`SoundFiles::durations_ms`](crate::SoundFiles::durations_ms). Shards that are not mapped are read whole.
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        milliseconds(self.name(0), &small_blocks(self.len()), |index| Ok(self.get(index)?.0.duration()))
    }
}

impl From<TarShards> for SoundShards {
    fn from(shards: TarShards) -> Self {
        Self(shards)
    }
}

impl Dataset for SoundShards {
    type Item = (Sound, TarSample);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let sample = self.0.get(index)?;
        Ok((Sound::from_tar(&sample)?, sample))
    }

    forward!(len, name, will_need, blocks, fingerprint => |this| this.0);
}

impl Sound {
    fn from_tar(sample: &TarSample) -> Result<Self> {
        let is_sound =
            |name: &&str| SoundFolder::EXTENSIONS.contains(&name.rsplit('.').next().unwrap_or(name));
        let extension =
            sample.extensions().find(is_sound).ok_or_else(|| missing_member(sample, "sound member"))?;
        let place = Place::Member(sample.shard().into(), format!("{}.{extension}", sample.key()));
        Self::from_file(sample.read(extension)?.into(), place)
    }
}

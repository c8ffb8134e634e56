//! Sounds in WebDataset shards.

use std::path::Path;

use pinfeed_core::internal::{forward, hash_values};
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{MemberChoice, Storage, TarSample, TarShards};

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
pub struct SoundShards {
    shards: TarShards,
    choice: MemberChoice,
}

impl SoundShards {
    /// Opens one tar file, a folder of them, or a pattern.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        TarShards::open_with(path, storage).map(Self::from)
    }

    /// Takes the sound from the member with this extension, such as `clean.flac`. By default it is a sample's first
    /// sound, and a loader warns if a sample has several.
    #[must_use]
    pub fn sound_member(mut self, extension: &str) -> Self {
        self.choice.given = Some(extension.trim_start_matches('.').to_ascii_lowercase());
        self
    }

    /// See [`SoundFiles::durations_ms`](crate::SoundFiles::durations_ms). Shards that are not mapped are read whole.
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        milliseconds(self.name(0), &small_blocks(self.len()), |index| Ok(self.get(index)?.0.duration()))
    }
}

impl From<TarShards> for SoundShards {
    fn from(shards: TarShards) -> Self {
        Self { shards, choice: MemberChoice { what: "sound", endings: SoundFolder::EXTENSIONS, given: None } }
    }
}

impl Dataset for SoundShards {
    type Item = (Sound, TarSample);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let sample = self.shards.get(index)?;
        let (extension, _) = self.choice.find(&sample)?;
        let place = Place::Member(sample.shard().into(), format!("{}.{extension}", sample.key()));
        Ok((Sound::from_file(sample.read(extension)?.into(), place)?, sample))
    }

    fn fingerprint(&self) -> Option<u64> {
        let member = self.choice.given.iter().flat_map(|given| given.bytes().map(u64::from));
        Some(hash_values(member.chain(self.shards.fingerprint())))
    }

    fn data_warnings(&self) -> Vec<String> {
        self.choice.data_warnings(&self.shards)
    }

    forward!(len, name, will_need, blocks => |this| this.shards);
}

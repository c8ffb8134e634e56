//! Pictures and their labels in WebDataset shards.

use std::fmt;
use std::path::Path;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use pinfeed_files::{Storage, TarSample, TarShards, missing_member, place_of};

use crate::decode::PixelSource;
use crate::extension::{Key, ThreadCache};
use crate::{Image, ImageFolder};

/// Pictures in WebDataset shards: each sample's first picture member, and the integer in its `cls` member.
///
/// For other members, map over [`TarShards`] and use [`Image::from_bytes`].
#[derive(Clone, Debug)]
pub struct ImageShards(TarShards);

impl ImageShards {
    /// Opens one tar file, a folder of them, or a pattern such as `train-{000..146}.tar`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        TarShards::open(path).map(Self)
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        TarShards::open_with(path, storage).map(Self)
    }

    /// Each sample's label. This reads every `cls` member, and no picture.
    pub fn labels(&self) -> Result<Vec<i64>> {
        self.0.samples().map(|sample| label_of(&sample)).collect()
    }
}

impl From<TarShards> for ImageShards {
    fn from(shards: TarShards) -> Self {
        Self(shards)
    }
}

impl Dataset for ImageShards {
    type Item = (Image, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let sample = self.0.get(index)?;
        Ok((picture_of(&sample)?, label_of(&sample)?))
    }

    fn will_need(&self, indices: &[usize]) {
        let Some(cache) = ThreadCache::current() else { return self.0.will_need(indices) };
        let is_held = |&index: &usize| {
            let place = self.0.get(index).ok().and_then(|sample| place_of(&sample));
            place.is_some_and(|(stamp, position)| cache.holds(Key::of_stamp(stamp, position)))
        };
        self.0.will_need(&indices.iter().copied().filter(|index| !is_held(index)).collect::<Vec<_>>());
    }

    forward!(len, name, blocks, fingerprint => |this| this.0);
}

fn picture_of(sample: &TarSample) -> Result<Image> {
    let is_picture = |extension: &&str| {
        extension.rsplit('.').next().is_some_and(|last| ImageFolder::EXTENSIONS.contains(&last))
    };
    let extension =
        sample.extensions().find(is_picture).ok_or_else(|| missing_member(sample, "picture member"))?;
    // A shard is read only as the version that was opened.
    let read = || Ok((sample.read(extension)?, None));
    PixelSource::recall_or_read(|| place_of(sample), read, |cause| member_error(sample, extension, cause))
        .map(Image::new)
}

fn label_of(sample: &TarSample) -> Result<i64> {
    let text = sample.read("cls")?;
    str::from_utf8(&text).ok().and_then(|text| text.trim().parse().ok()).ok_or_else(|| {
        let start = text[..text.len().min(40)].escape_ascii();
        member_error(sample, "cls", format!("a label must be an integer, but this holds \"{start}\""))
    })
}

fn member_error(sample: &TarSample, extension: &str, cause: impl fmt::Display) -> Error {
    Error::file(sample.shard(), format!("the member {:?}: {cause}", format!("{}.{extension}", sample.key())))
}

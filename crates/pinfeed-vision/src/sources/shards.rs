//! Pictures and their labels in WebDataset shards.

use std::fmt;
use std::path::Path;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use pinfeed_files::{Storage, TarSample, TarShards, missing_member};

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

    forward!(len, name, will_need, blocks, fingerprint => |this| this.0);
}

fn picture_of(sample: &TarSample) -> Result<Image> {
    let is_picture = |extension: &&str| {
        extension.rsplit('.').next().is_some_and(|last| ImageFolder::EXTENSIONS.contains(&last))
    };
    let extension =
        sample.extensions().find(is_picture).ok_or_else(|| missing_member(sample, "picture member"))?;
    Image::from_bytes(sample.read(extension)?).map_err(|cause| member_error(sample, extension, cause))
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

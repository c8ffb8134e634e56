//! Pictures and their labels in WebDataset shards.

use std::path::Path;

use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{Storage, TarSample, TarShards};

use super::EXTENSIONS;
use crate::Image;

/// Pictures in WebDataset shards: each sample's first picture member, and the integer in its `cls` member.
///
/// For other members, map over [`TarShards`] and use [`Image::from_bytes`].
#[derive(Debug)]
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

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let sample = self.0.get(index)?;
        Ok((picture_of(&sample)?, label_of(&sample)?))
    }

    fn name(&self, index: usize) -> Option<String> {
        self.0.name(index)
    }

    fn will_need(&self, indices: &[usize]) {
        self.0.will_need(indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        self.0.fingerprint()
    }
}

fn picture_of(sample: &TarSample) -> Result<Image> {
    let is_picture =
        |extension: &&str| extension.rsplit('.').next().is_some_and(|last| EXTENSIONS.contains(&last));
    let extension = sample.extensions().find(is_picture).ok_or_else(|| sample.lacks("picture member"))?;
    Image::from_bytes(sample.read(extension)?).map_err(|cause| sample.member_error(extension, cause))
}

fn label_of(sample: &TarSample) -> Result<i64> {
    let text = sample.read("cls")?;
    str::from_utf8(&text).ok().and_then(|text| text.trim().parse().ok()).ok_or_else(|| {
        let start = text[..text.len().min(40)].escape_ascii();
        sample.member_error("cls", format!("a label must be an integer, but this holds \"{start}\""))
    })
}

//! Pictures and their labels in WebDataset shards.

use std::fmt;
use std::path::Path;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{
    MemberChoice, Stamp, Storage, TarSample, TarShards, has_labels, label_of, member_error, place_of,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::decode::PixelSource;
use crate::extension::{Key, ThreadCache};
use crate::{Image, ImageFolder};

/// Pictures in WebDataset shards: each sample's first picture member, and the integer in its `cls` member.
///
/// For other data, map over [`TarShards`] and use [`Image::from_bytes`].
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_vision::ImageShards;
/// let shards = ImageShards::open("scenes/train-{000..146}.tar")?;
/// let depths = shards.clone().picture_member("depth.png").without_labels();
/// let train = shards.picture_member("jpg").label_member("room.cls").zip(depths)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ImageShards {
    pictures: Pictures,
    label_member: Option<String>,
}

impl ImageShards {
    /// Opens one tar file, a folder of them, or a pattern such as `train-{000..146}.tar`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        TarShards::open(path).map(Self::from)
    }

    /// Like [`open`](Self::open), with a choice of storage.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        TarShards::open_with(path, storage).map(Self::from)
    }

    /// Takes the picture from the member with this extension, such as `jpg` or `left.png`.
    ///
    /// By default it is a sample's first picture, and a loader warns if a sample has several.
    #[must_use]
    pub fn picture_member(mut self, extension: &str) -> Self {
        self.pictures.choice.given = Some(plain(extension));
        self
    }

    /// Takes the label from the member with this extension. By default it is `cls`, or else a sample's only
    /// member such as `output.cls`.
    #[must_use]
    pub fn label_member(self, extension: &str) -> Self {
        Self { label_member: Some(plain(extension)), ..self }
    }

    /// Whether a label's member was named, or any sample has one.
    pub fn has_labels(&self) -> bool {
        self.label_member.is_some() || has_labels(&self.pictures.shards)
    }

    /// The pictures alone, for shards that have no labels.
    pub fn without_labels(self) -> impl Dataset<Item = Image> + Clone + fmt::Debug {
        self.pictures
    }

    /// Each sample's label. This reads every label's member, and no picture.
    pub fn labels(&self) -> Result<Vec<i64>> {
        self.pictures.shards.samples().map(|sample| label_of(&sample, self.label_member.as_deref())).collect()
    }
}

/// As a shard keeps extensions.
fn plain(extension: &str) -> String {
    extension.trim_start_matches('.').to_ascii_lowercase()
}

impl From<TarShards> for ImageShards {
    fn from(shards: TarShards) -> Self {
        let choice = MemberChoice { what: "picture", endings: ImageFolder::EXTENSIONS, given: None };
        Self { pictures: Pictures { shards, choice }, label_member: None }
    }
}

impl Dataset for ImageShards {
    type Item = (Image, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let sample = self.pictures.shards.get(index)?;
        Ok((self.pictures.of(&sample)?, label_of(&sample, self.label_member.as_deref())?))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(with_member(self.pictures.fingerprint()?, self.label_member.as_deref()))
    }

    forward!(len, name, will_need, blocks, data_warnings => |this| this.pictures);
}

#[derive(Clone, Debug)]
struct Pictures {
    shards: TarShards,
    choice: MemberChoice,
}

impl Pictures {
    fn of(&self, sample: &TarSample) -> Result<Image> {
        let (extension, member) = self.choice.find(sample)?;
        // A shard is read only as the version that was opened.
        let read = || Ok((sample.read(extension)?, None));
        let blame = |cause| member_error(sample, extension, cause);
        PixelSource::recall_or_read(|| place_in_cache(sample, member), read, blame).map(Image::new)
    }
}

/// Two pictures of one sample must not share a place. A shard has fewer than 2^32 samples.
fn place_in_cache(sample: &TarSample, member: usize) -> Option<(Stamp, usize)> {
    let (stamp, position) = place_of(sample)?;
    Some((stamp, usize::try_from(position as u64 | (member as u64) << 32).ok()?))
}

fn with_member(fingerprint: u64, extension: Option<&str>) -> u64 {
    extension.map_or(fingerprint, |extension| xxh3_64_with_seed(extension.as_bytes(), fingerprint))
}

impl Dataset for Pictures {
    type Item = Image;

    fn get(&self, index: usize) -> Result<Image, BoxError> {
        Ok(self.of(&self.shards.get(index)?)?)
    }

    fn will_need(&self, indices: &[usize]) {
        let Some(cache) = ThreadCache::current() else { return self.shards.will_need(indices) };
        let place = |index| {
            let sample = self.shards.get(index).ok()?;
            place_in_cache(&sample, self.choice.find(&sample).ok()?.1)
        };
        let is_held =
            |&index: &usize| place(index).is_some_and(|(stamp, at)| cache.holds(Key::of_stamp(stamp, at)));
        self.shards.will_need(&indices.iter().copied().filter(|index| !is_held(index)).collect::<Vec<_>>());
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(with_member(self.shards.fingerprint()?, self.choice.given.as_deref()))
    }

    fn data_warnings(&self) -> Vec<String> {
        self.choice.data_warnings(&self.shards)
    }

    forward!(len, name, blocks => |this| this.shards);
}

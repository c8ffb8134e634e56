//! A folder of pictures beside a folder of their masks.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::{check_index, hash_values};
use pinfeed_core::{BoxError, Dataset, Error, Result};
use pinfeed_files::{FileList, Storage, url};

use super::listed::{picture, will_need};
use crate::{Image, ImageFolder, Mask};

/// Pictures, each with the PNG mask that has its name in another folder: `images/a/1.jpg` and `masks/a/1.png`.
///
/// Files are found by the rules of [`ImageFolder`]. A picture with no mask is a faulty sample.
///
/// ```no_run
/// # use pinfeed_core::Loader;
/// # use pinfeed_vision::{IMAGENET, MaskFolder};
/// let voc = MaskFolder::options().skip_unmasked(true).open("VOC2012/JPEGImages", "VOC2012/SegmentationClass")?;
/// let loader = Loader::builder(voc).try_map(|(image, mask), ctx| {
///     let image = image.pad_if_needed(480).random_crop(480, 0, ctx).random_flip(ctx);
///     let mask = mask.with_fill(255).follow(&image)?;
///     Ok((image.normalize::<f32>(IMAGENET), mask))
/// });
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[doc(alias = "VOCSegmentation")]
#[derive(Clone)]
pub struct MaskFolder(Arc<Pairs>);

struct Pairs {
    pictures: FileList,
    masks: FileList,
    /// Places in the two lists.
    pairs: Vec<(usize, Option<usize>)>,
    folders: [PathBuf; 2],
    options: MaskFolderOptions,
}

/// How to pair pictures with masks. It comes from [`MaskFolder::options`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MaskFolderOptions {
    image_suffix: String,
    mask_suffix: String,
    skip_unmasked: bool,
    storage: Storage,
}

impl MaskFolder {
    /// Lists both folders, which may be one and the same. No file is read until it is asked for.
    pub fn open(images: impl AsRef<Path>, masks: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(images, masks)
    }

    /// A way to pair files whose names differ.
    pub fn options() -> MaskFolderOptions {
        MaskFolderOptions::default()
    }
}

impl MaskFolderOptions {
    /// What ends each picture's name, before its extension, and not its mask's: Cityscapes' `_leftImg8bit`, say.
    /// Other pictures are left out.
    pub fn image_suffix(self, suffix: impl Into<String>) -> Self {
        Self { image_suffix: suffix.into(), ..self }
    }

    /// The same for masks: `_mask`, or Cityscapes' `_gtFine_labelIds`.
    pub fn mask_suffix(self, suffix: impl Into<String>) -> Self {
        Self { mask_suffix: suffix.into(), ..self }
    }

    /// Whether to leave out the pictures that have no mask: `false` by default.
    pub fn skip_unmasked(self, skip_unmasked: bool) -> Self {
        Self { skip_unmasked, ..self }
    }

    /// Where the files are kept.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// As [`MaskFolder::open`].
    pub fn open(&self, images: impl AsRef<Path>, masks: impl AsRef<Path>) -> Result<MaskFolder> {
        let folders = [images.as_ref(), masks.as_ref()].map(url::shown);
        let pictures = FileList::walk(images.as_ref(), ImageFolder::EXTENSIONS, self.storage)?;
        let masks = FileList::walk(masks.as_ref(), &["png"], self.storage)?;
        let mut by_key = HashMap::new();
        for (place, path) in (0..masks.len()).map(|place| (place, masks.path(place))) {
            if let Some(other) =
                key(&path, &folders[1], &self.mask_suffix).and_then(|key| by_key.insert(key, place))
            {
                return Err(Error::file(
                    path,
                    format!("{} is a mask of the same name", masks.path(other).display()),
                ));
            }
        }
        // Masks may lie among the pictures, or in a folder below them, however the two paths are written.
        let [outer, inner] = folders.each_ref().map(|folder| folder.canonicalize().unwrap_or(folder.clone()));
        let among = inner.strip_prefix(outer).ok().map(|below| folders[0].join(below));
        let is_mask = |path: &Path| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
                && among.as_ref().is_some_and(|folder| key(path, folder, &self.mask_suffix).is_some())
        };
        let pair = |place: usize| {
            let path = Some(pictures.path(place)).filter(|path| !is_mask(path))?;
            let mask = by_key.get(&key(&path, &folders[0], &self.image_suffix)?).copied();
            (mask.is_some() || !self.skip_unmasked).then_some((place, mask))
        };
        let pairs: Vec<_> = (0..pictures.len()).filter_map(pair).collect();
        if pairs.iter().all(|(_, mask)| mask.is_none()) {
            let first = |files: &FileList| files.name(0).unwrap_or("missing".into());
            let cause = format!(
                "no picture has a PNG mask of its name: the first picture is {}, and the first mask {}; \
                 if their names end differently, give `image_suffix` or `mask_suffix`",
                first(&pictures),
                first(&masks)
            );
            return Err(Error::file(&folders[1], cause));
        }
        Ok(MaskFolder(Arc::new(Pairs { pictures, masks, pairs, folders, options: self.clone() })))
    }
}

/// What a picture and its mask share: the path below `folder`, without the extension and the `suffix`.
fn key(path: &Path, folder: &Path, suffix: &str) -> Option<Vec<u8>> {
    let stem = path.strip_prefix(folder).ok()?.with_extension("");
    stem.as_os_str().as_encoded_bytes().strip_suffix(suffix.as_bytes()).map(Into::into)
}

impl Dataset for MaskFolder {
    type Item = (Image, Mask);

    fn len(&self) -> usize {
        self.0.pairs.len()
    }

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        check_index(index, self.len())?;
        let Pairs { pictures, masks, pairs, folders, options } = &*self.0;
        let (place, Some(mask)) = pairs[index] else {
            let path = pictures.path(pairs[index].0);
            let key = key(&path, &folders[0], &options.image_suffix).unwrap_or_default();
            let wanted =
                folders[1].join(format!("{}{}.png", String::from_utf8_lossy(&key), options.mask_suffix));
            let cause =
                format!("it has no mask {}; `skip_unmasked` leaves such pictures out", wanted.display());
            return Err(Error::file(path, cause).into());
        };
        Ok((picture(pictures, place)?, Mask::from_file(&masks.path(mask), masks.read(mask)?.0)?))
    }

    fn name(&self, index: usize) -> Option<String> {
        self.0.pictures.name(self.0.pairs.get(index)?.0)
    }

    fn will_need(&self, indices: &[usize]) {
        let (pictures, masks): (Vec<_>, Vec<_>) =
            indices.iter().filter_map(|&index| self.0.pairs.get(index).copied()).unzip();
        will_need(&self.0.pictures, &pictures);
        self.0.masks.will_need(&Vec::from_iter(masks.into_iter().flatten()));
    }

    fn data_warnings(&self) -> Vec<String> {
        self.0.pictures.data_warnings()
    }

    fn fingerprint(&self) -> Option<u64> {
        let Pairs { pictures, masks, pairs, .. } = &*self.0;
        Some(hash_values([pictures.fingerprint(), masks.fingerprint(), pairs.len() as u64]))
    }
}

impl fmt::Debug for MaskFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MaskFolder({} pictures in {:?})", self.len(), self.0.folders)
    }
}

//! A COCO file as a data set.

use std::fmt;
use std::sync::Arc;

use pinfeed_core::internal::{check_index, is_passing};
use pinfeed_core::{BoxError, Dataset, Error, Result};
use pinfeed_files::{Blob, FileList};

use super::catalog::{Catalog, Picture};
use super::entries::Id;
use super::object::{Content, Entry};
use super::{CocoCategory, CocoOptions};
use crate::sources::listed::{picture, will_need};
use crate::{Image, Objects};

/// The pictures of a COCO annotation file, each with its objects and captions, in the order of their ids.
///
/// ```no_run
/// # use pinfeed_core::{Host, Loader, Padded, Ragged};
/// # use pinfeed_vision::{Coco, IMAGENET};
/// // COCO itself has a few empty boxes.
/// let coco = Coco::options().drop_bad_objects(true).open("coco/annotations/instances_train2017.json", "coco/train2017")?;
/// let loader = Loader::builder(coco).try_map(|(image, objects), ctx| {
///     let image = image.resize_with_max(800, 1333).random_flip(ctx);
///     let targets = objects.without_crowds().follow(&image)?;
///     Ok((Padded::new(image.normalize::<f32>(IMAGENET), 0.0), Ragged(targets.boxes()), Ragged(targets.labels())))
/// });
/// let loader = loader.batch_size(8).build(Host)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[doc(alias("CocoDetection", "CocoCaptions"))]
#[derive(Clone)]
pub struct Coco(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub file: Blob,
    pub catalog: Catalog,
    /// One for each of the catalog's pictures.
    pub files: FileList,
    pub fingerprint: u64,
    pub options: CocoOptions,
}

impl Coco {
    /// The categories, in the order of their labels.
    pub fn categories(&self) -> &[CocoCategory] {
        &self.0.catalog.categories
    }

    /// Each sample's id in the file.
    pub fn image_ids(&self) -> Vec<String> {
        self.0.catalog.pictures.iter().map(|picture| picture.id.to_string()).collect()
    }

    /// Each sample's `(height, width)` as the file states them, or 0: for `Order::aspect_ratio_buckets`.
    pub fn sizes(&self) -> Vec<(usize, usize)> {
        self.0.catalog.pictures.iter().map(|picture| picture.size.map(|side| side as usize).into()).collect()
    }

    /// The labels of each sample's objects, less crowds, without reading anything: to choose or to weight samples.
    pub fn labels(&self) -> Vec<Vec<i64>> {
        let labels_of = |index| {
            let singles =
                self.0.catalog.annotations_of(index).iter().filter(|annotation| !annotation.is_crowd);
            singles.filter_map(|annotation| annotation.label).collect()
        };
        (0..self.len()).map(labels_of).collect()
    }
}

impl Shared {
    /// The picture, turned as it was when it was labelled.
    fn image(&self, index: usize) -> Result<Image> {
        let Picture { id, entry, size, fault, .. } = &self.catalog.pictures[index];
        let Some(entry) = entry else {
            let first = self.catalog.annotations_of(index)[0].entry;
            return Err(self.file.error(match id {
                Id::Missing => format!("annotations[{first}] has no `image_id`"),
                _ => format!(
                    "annotations[{first}] is of the picture with the id {id}, which is not among the `images`"
                ),
            }));
        };
        let blame = |cause: &str| self.file.error(format!("images[{entry}] (id {id}): {cause}"));
        if let Some(fault) = fault {
            return Err(blame(fault));
        }
        let image = picture(&self.files, index).map_err(|error| {
            if is_passing(&error) {
                return error;
            }
            let cause =
                format!("{}; it is images[{entry}] of {}", error.reason(), self.file.path().display());
            Error::file(self.files.path(index), cause)
        })?;
        let fits = |image: &Image| {
            [image.height(), image.width()]
                .iter()
                .zip(size)
                .all(|(&side, &stated)| [0.0, side as f32].contains(&stated))
        };
        let image = if self.options.upright || !fits(&image) { image.upright() } else { image };
        if !fits(&image) {
            return Err(blame(&format!(
                "it is said to be {} pixels wide and {} high, and its file is {} wide and {} high",
                size[1],
                size[0],
                image.width(),
                image.height()
            )));
        }
        Ok(image)
    }

    fn objects(&self, index: usize, image: &Image) -> Result<Objects> {
        let mut objects = Objects::none_in(image);
        objects.points = self.catalog.points;
        objects.image_id = self.catalog.pictures[index].id.number().unwrap_or(index as i64);
        for &annotation in self.catalog.annotations_of(index) {
            let text = self.file.read(annotation.start..annotation.start + u64::from(annotation.len))?;
            let entry = Entry { file: self.file.clone(), annotation, text, size: objects.size };
            match entry.read(&self.catalog) {
                Ok(Content::Object(object)) => objects.list.push(object),
                Ok(Content::Caption(caption)) => objects.captions.push(caption),
                Err(_) if self.options.drop_bad_objects => {}
                Err(cause) => {
                    return Err(
                        entry.blame(&format!("{cause}; `drop_bad_objects` leaves out such annotations"))
                    );
                }
            }
        }
        Ok(objects)
    }

    fn has_file(&self, index: usize) -> bool {
        self.catalog
            .pictures
            .get(index)
            .is_some_and(|picture| picture.entry.is_some() && picture.fault.is_none())
    }
}

impl Dataset for Coco {
    type Item = (Image, Objects);

    fn len(&self) -> usize {
        self.0.files.len()
    }

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        check_index(index, self.len())?;
        let image = self.0.image(index)?;
        let objects = self.0.objects(index, &image)?;
        Ok((image, objects))
    }

    fn name(&self, index: usize) -> Option<String> {
        match self.0.has_file(index) {
            true => self.0.files.name(index),
            false => Some(format!("image id {}", self.0.catalog.pictures.get(index)?.id)),
        }
    }

    fn will_need(&self, indices: &[usize]) {
        will_need(
            &self.0.files,
            &Vec::from_iter(indices.iter().copied().filter(|&index| self.0.has_file(index))),
        );
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.0.fingerprint)
    }
}

impl fmt::Debug for Coco {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Coco({} pictures in {:?})", self.len(), self.0.file.path())
    }
}

//! The objects in a picture, as they were labelled.

use std::fmt;
use std::sync::Arc;

use pinfeed_core::{Error, ErrorKind, Result};

use super::mask::check_fit;
use super::{BoxFormat, MaskStack, Runs, mirror_order};
use crate::Image;
use crate::plan::Plan;

/// The labelled objects of one picture, in its original coordinates.
///
/// Transform the image, and then call [`follow`](Self::follow) for the boxes, masks and keypoints that are left.
///
/// ```
/// # use pinfeed_vision::{BoxFormat, Image, Objects, PixelLayout};
/// # let image = Image::from_pixels(vec![0; 100 * 100], 100, 100, PixelLayout::Gray)?;
/// let objects = Objects::new(&image, BoxFormat::Xywh, [([10.0, 10.0, 20.0, 30.0], 7), ([60.0, 60.0, 30.0, 30.0], 3)])?;
/// let targets = objects.follow(&image.crop(0, 0, 50, 50).flip())?;
/// assert_eq!((targets.boxes().as_slice(), targets.labels()), (&[[20.0, 10.0, 40.0, 40.0]][..], vec![7]));
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Objects {
    pub(crate) list: Vec<Object>,
    /// The height and width of the picture that was labelled.
    pub(crate) size: (usize, usize),
    /// The EXIF orientation by which that had been turned.
    orientation: u8,
    /// How many keypoints each object has in a batch.
    pub(crate) points: usize,
    pub(crate) image_id: i64,
    pub(crate) captions: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Object {
    /// Left, top, right and bottom.
    pub corners: [f64; 4],
    pub label: i64,
    pub id: i64,
    pub area: f32,
    pub is_crowd: bool,
    /// Whether its label has a mask. Without one, `mask` may still be there to say so.
    pub is_masked: bool,
    /// Called only if the object outlasts the transforms, and masks are asked for.
    pub mask: Option<Arc<dyn Fn() -> Result<Runs> + Send + Sync>>,
    pub keypoints: Vec<[f32; 3]>,
    /// See [`mirror_order`]. It is empty, or as long as the keypoints.
    pub mirror_order: Arc<[usize]>,
}

impl Objects {
    /// Objects with these boxes and labels, in the original picture of `image`: the upright one, if
    /// [`upright`](Image::upright) has been called. Their ids count from 0.
    ///
    /// A box that is empty, not finite, or wholly outside the picture is an error.
    pub fn new(
        image: &Image,
        format: BoxFormat,
        boxes: impl IntoIterator<Item = ([f32; 4], i64)>,
    ) -> Result<Self> {
        let size = image.original_size();
        let object = |(id, (values, label)): (i64, ([f32; 4], i64))| {
            let corners = format
                .corners(values.map(f64::from), size)
                .and_then(|corners| check_in_picture(corners, size));
            let corners @ [left, top, right, bottom] =
                corners.map_err(|cause| Error::new(ErrorKind::Sample, format!("object {id}: {cause}")))?;
            Ok(Object {
                corners,
                label,
                id,
                area: ((right - left) * (bottom - top)) as f32,
                ..Object::default()
            })
        };
        Ok(Self { list: (0..).zip(boxes).map(object).collect::<Result<_>>()?, ..Self::none_in(image) })
    }

    pub(crate) fn none_in(image: &Image) -> Self {
        let (size, orientation) = (image.original_size(), image.applied_orientation());
        Self { list: Vec::new(), size, orientation, points: 0, image_id: 0, captions: Vec::new() }
    }

    /// Gives each object its mask, which has the size of the original picture.
    pub fn with_masks(mut self, masks: MaskStack) -> Result<Self> {
        check_fit(masks.size, self.size).map_err(|cause| Error::new(ErrorKind::Sample, cause))?;
        self.check_count("masks", masks.masks.len(), 1)?;
        for (object, runs) in self.list.iter_mut().zip(masks.masks) {
            object.mask = Some(Arc::new(move || Ok(runs.clone())));
            object.is_masked = true;
        }
        Ok(self)
    }

    /// Gives each object in turn one of `points` for each of `names`. A point is `[x, y, visibility]`, and is not
    /// labelled if its visibility is 0.
    ///
    /// In a mirror image, points change places if their names differ only in `left` and `right`, or in `l` and `r` as words.
    pub fn with_keypoints(mut self, points: &[[f32; 3]], names: &[impl AsRef<str>]) -> Result<Self> {
        self.check_count("keypoints", points.len(), names.len())?;
        let order: Arc<[usize]> = mirror_order(names).into();
        for (object, points) in self.list.iter_mut().zip(points.chunks(names.len().max(1))) {
            (object.keypoints, object.mirror_order) = (points.into(), order.clone());
        }
        Ok(Self { points: names.len(), ..self })
    }

    fn check_count(&self, what: &str, count: usize, each: usize) -> Result<()> {
        if count == self.len() * each {
            return Ok(());
        }
        let cause = format!("there are {count} {what} for {} objects, which need {each} each", self.len());
        Err(Error::new(ErrorKind::Sample, cause))
    }

    /// Leaves out the regions that COCO marks with `iscrowd`.
    #[must_use]
    pub fn without_crowds(mut self) -> Self {
        self.list.retain(|object| !object.is_crowd);
        self
    }

    /// Leaves out the objects that have no mask, for a data set in which some have only a box.
    #[must_use]
    pub fn only_masked(mut self) -> Self {
        self.list.retain(|object| object.is_masked);
        self
    }

    /// Keeps the objects for whose label `new_label` gives one, under that.
    #[must_use]
    pub fn relabel(mut self, mut new_label: impl FnMut(i64) -> Option<i64>) -> Self {
        self.list.retain_mut(|object| new_label(object.label).map(|label| object.label = label).is_some());
        self
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether the picture has no objects, which is no fault.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The picture's id in its COCO file, or the sample's index if that id is text.
    pub fn image_id(&self) -> i64 {
        self.image_id
    }

    /// The picture's captions in its COCO file.
    pub fn captions(&self) -> &[String] {
        &self.captions
    }

    /// The plan that takes the labelled picture to `image`.
    pub(super) fn moves(&self, image: &Image) -> Result<Plan, String> {
        let (height, width) = image.size_when_turned(self.orientation);
        if (height, width) != self.size {
            let (rows, columns) = self.size;
            return Err(format!(
                "the objects are of a picture {columns} pixels wide and {rows} high, and this one was {width} wide and {height} high"
            ));
        }
        Ok(image.moves_from(self.orientation))
    }
}

/// Refuses a box of which nothing is in a picture of `(height, width)`.
pub fn check_in_picture(corners: [f64; 4], (height, width): (usize, usize)) -> Result<[f64; 4], String> {
    let [left, top, right, bottom] = corners;
    if right > 0.0 && bottom > 0.0 && left < width as f64 && top < height as f64 {
        return Ok(corners);
    }
    Err(format!(
        "the box from ({left}, {top}) to ({right}, {bottom}) is outside its picture, which is {width} pixels wide and {height} high"
    ))
}

impl fmt::Debug for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list.iter().map(|object| (object.label, object.corners))).finish()
    }
}

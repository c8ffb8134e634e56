//! The objects that are left after a picture's transforms, field by field.

use std::fmt;

use pinfeed_core::{Error, ErrorKind, Result};

use super::boxes::locate;
use super::{BoxFormat, Boxes, Keypoints, MaskStack, Object, Objects};
use crate::Image;
use crate::plan::Plan;

/// What is left of a picture's [`Objects`] after its transforms. Every field has the same objects, in the same order.
///
/// Their number differs from picture to picture, so wrap each field in `Ragged` or `Padded`.
#[derive(Clone)]
pub struct Targets {
    objects: Vec<Object>,
    /// After the transforms.
    boxes: Vec<[f32; 4]>,
    size: (usize, usize),
    points: usize,
    moves: Plan,
}

impl Objects {
    /// Moves the objects as `image` has been moved. Those with less than a pixel of their box's width or height left are
    /// dropped, as by torchvision's `SanitizeBoundingBoxes`.
    #[doc(alias = "SanitizeBoundingBoxes")]
    pub fn follow(&self, image: &Image) -> Result<Targets> {
        let moves = self.moves(image).map_err(|cause| Error::new(ErrorKind::Sample, cause))?;
        let shown = |object: &Object| locate(&moves, object.corners).map(|corners| (object.clone(), corners));
        let (objects, boxes) = self.list.iter().filter_map(shown).unzip();
        Ok(Targets { objects, boxes, size: self.size, points: self.points, moves })
    }
}

impl Targets {
    /// The number of objects.
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// Whether no object is left.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// The boxes as `[left, top, right, bottom]`, cut to what shows.
    pub fn boxes(&self) -> Boxes {
        self.boxes_as(BoxFormat::Xyxy)
    }

    /// The boxes in another format. Shares are of the transformed picture's own size, before any batch pads it.
    pub fn boxes_as(&self, format: BoxFormat) -> Boxes {
        let size = (self.moves.window.y.len(), self.moves.window.x.len());
        self.boxes.iter().map(|&corners| format.values(corners, size)).collect()
    }

    /// The labels.
    pub fn labels(&self) -> Vec<i64> {
        self.each(|object| object.label)
    }

    /// The ids, by which fields of your own can follow. Where a COCO file has no number, it is the entry's place.
    pub fn ids(&self) -> Vec<i64> {
        self.each(|object| object.id)
    }

    /// The areas in the original picture, by which COCO's evaluation sorts objects: the file's, or else the box's.
    pub fn areas(&self) -> Vec<f32> {
        self.each(|object| object.area)
    }

    /// COCO's `iscrowd`.
    pub fn crowds(&self) -> Vec<bool> {
        self.each(|object| object.is_crowd)
    }

    /// The instance masks. An object with none, or with a malformed one, is an error.
    pub fn masks(&self) -> Result<MaskStack> {
        let runs = |object: &Object| match &object.mask {
            Some(read) => read(),
            None => Err(Error::argument("these objects have no masks; add them with `Objects::with_masks`")),
        };
        Ok(MaskStack::new(
            self.objects.iter().map(runs).collect::<Result<_>>()?,
            self.size,
            self.moves.clone(),
        ))
    }

    /// The keypoints, moved as by [`Image::locate_point`]. In a mirror image, left and right ones change places.
    pub fn keypoints(&self) -> Keypoints {
        let is_mirrored = self.moves.is_mirrored();
        let moved = |object: &Object, place: usize| {
            let from = object.mirror_order.get(place).filter(|_| is_mirrored).unwrap_or(&place);
            let &[x, y, visibility] = object.keypoints.get(*from).filter(|point| point[2] > 0.0)?;
            let [x, y] = self.moves.locate_point([x.into(), y.into()])?;
            Some([x as f32, y as f32, visibility])
        };
        let points_of = |object| (0..self.points).map(move |place| moved(object, place).unwrap_or_default());
        Keypoints {
            points: self.objects.iter().flat_map(points_of).collect(),
            counts: [self.len(), self.points],
        }
    }

    fn each<T>(&self, field: impl Fn(&Object) -> T) -> Vec<T> {
        self.objects.iter().map(field).collect()
    }
}

impl fmt::Debug for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.labels().iter().zip(&self.boxes)).finish()
    }
}

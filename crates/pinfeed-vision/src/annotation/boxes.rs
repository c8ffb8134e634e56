//! Bounding boxes.

use pinfeed_core::{BoxError, Error, ErrorKind, Field, Result, Scratch};

use crate::Image;
use crate::plan::Plan;

/// What the four numbers of a box are. They count pixels from the picture's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "BoundingBoxFormat")]
pub enum BoxFormat {
    /// Left, top, right and bottom, as torchvision's models take them.
    Xyxy,
    /// Left, top, width and height, as in COCO's files.
    Xywh,
    /// The centre's x and y, the width and the height.
    Cxcywh,
    /// As `Cxcywh`, in shares of the picture's width and height: YOLO's and DETR's.
    NormalizedCxcywh,
}

impl BoxFormat {
    /// The left, top, right and bottom of a box in a picture of `(height, width)`, or why it is malformed.
    pub(crate) fn corners(self, values: [f64; 4], size: (usize, usize)) -> Result<[f64; 4], String> {
        let ([a, b, c, d], [across, down]) = (values, self.units(size));
        let corners @ [left, top, right, bottom] = match self {
            Self::Xyxy => values,
            Self::Xywh => [a, b, a + c, b + d],
            Self::Cxcywh | Self::NormalizedCxcywh => {
                [(a - c / 2.0) * across, (b - d / 2.0) * down, (a + c / 2.0) * across, (b + d / 2.0) * down]
            }
        };
        let fault = match self {
            _ if !corners.iter().all(|place| place.is_finite()) => "is not finite",
            _ if left < right && top < bottom => return Ok(corners),
            Self::Xyxy => {
                "is empty as left, top, right and bottom; if it has a width and a height, name `BoxFormat::Xywh`"
            }
            _ => "is empty: its width and its height must be above 0",
        };
        Err(format!("the box {:?} {fault}", values.map(|value| value as f32)))
    }

    pub(super) fn values(self, corners: [f32; 4], size: (usize, usize)) -> [f32; 4] {
        let ([left, top, right, bottom], [across, down]) =
            (corners, self.units(size).map(|unit| unit as f32));
        match self {
            Self::Xyxy => corners,
            Self::Xywh => [left, top, right - left, bottom - top],
            Self::Cxcywh | Self::NormalizedCxcywh => [
                left.midpoint(right) / across,
                top.midpoint(bottom) / down,
                (right - left) / across,
                (bottom - top) / down,
            ],
        }
    }

    /// The pixels in a unit along x and along y.
    fn units(self, (height, width): (usize, usize)) -> [f64; 2] {
        if self == Self::NormalizedCxcywh { [width as f64, height as f64] } else { [1.0; 2] }
    }
}

/// The boxes of one picture, each `[left, top, right, bottom]` in pixels unless they were asked for in another
/// [`BoxFormat`]: a row of f32 with shape `[boxes, 4]`.
///
/// Pictures differ in their number of boxes, so wrap it in `Ragged` or `Padded`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boxes(Vec<[f32; 4]>);

impl Image {
    /// Where a box of the original picture is after the transforms so far, cut to what shows of it.
    ///
    /// Boxes are `[left, top, right, bottom]` in pixels. The result is `None` if less than a pixel of
    /// its width or height is left. After [`upright`](Self::upright), the original is the upright picture.
    ///
    /// A malformed box gives `None` too. [`locate_box`](Self::locate_box) reports it, and takes other formats.
    ///
    /// ```
    /// # use pinfeed_vision::{Boxes, Image, PixelLayout};
    /// # let image = Image::from_pixels(vec![0; 100 * 100], 100, 100, PixelLayout::Gray)?;
    /// let objects = [([10.0, 10.0, 30.0, 40.0], 7), ([60.0, 60.0, 90.0, 90.0], 3)];
    /// let image = image.crop(0, 0, 50, 50).flip();
    /// let (boxes, classes): (Boxes, Vec<i64>) =
    ///     objects.iter().filter_map(|&(corners, class)| Some((image.locate(corners)?, class))).unzip();
    /// assert_eq!((boxes.as_slice(), classes), (&[[20.0, 10.0, 40.0, 40.0]][..], vec![7]));
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn locate(&self, corners: [f32; 4]) -> Option<[f32; 4]> {
        locate(&self.moves(), corners.map(f64::from))
    }

    /// As [`locate`](Self::locate), for a box in `format`, in which the result is too. One that is empty or not finite
    /// is an error.
    ///
    /// ```
    /// # use pinfeed_vision::{BoxFormat, Image, PixelLayout};
    /// # let image = Image::from_pixels(vec![0; 100 * 100], 100, 100, PixelLayout::Gray)?.flip();
    /// let values = [60.0, 10.0, 30.0, 20.0];
    /// assert_eq!(image.locate_box(BoxFormat::Xywh, values)?, Some([10.0, 10.0, 30.0, 20.0]));
    /// assert!(image.locate_box(BoxFormat::Xyxy, values).is_err());
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn locate_box(&self, format: BoxFormat, values: [f32; 4]) -> Result<Option<[f32; 4]>> {
        let corners = format.corners(values.map(f64::from), self.original_size());
        let corners = corners.map_err(|cause| Error::new(ErrorKind::Sample, cause))?;
        Ok(locate(&self.moves(), corners)
            .map(|corners| format.values(corners, (self.height(), self.width()))))
    }
}

/// Where `moves` take a box, if at least a pixel of its width and of its height is left.
pub(super) fn locate(moves: &Plan, corners: [f64; 4]) -> Option<[f32; 4]> {
    let corners @ [left, top, right, bottom] = moves.locate(corners)?.map(|place| place as f32);
    (right - left >= 1.0 && bottom - top >= 1.0).then_some(corners)
}

impl Boxes {
    /// The boxes.
    pub fn as_slice(&self) -> &[[f32; 4]] {
        &self.0
    }
}

impl FromIterator<[f32; 4]> for Boxes {
    fn from_iter<I: IntoIterator<Item = [f32; 4]>>(boxes: I) -> Self {
        Self(Vec::from_iter(boxes))
    }
}

impl Extend<[f32; 4]> for Boxes {
    fn extend<I: IntoIterator<Item = [f32; 4]>>(&mut self, boxes: I) {
        self.0.extend(boxes);
    }
}

impl Field for Boxes {
    type Element = f32;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.0.len(), 4]
    }

    fn write(&self, row: &mut [f32], _: &mut Scratch) -> Result<(), BoxError> {
        row.copy_from_slice(self.0.as_flattened());
        Ok(())
    }
}

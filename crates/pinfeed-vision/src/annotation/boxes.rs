//! Bounding boxes.

use pinfeed_core::{BoxError, Field, Scratch};

use crate::Image;

/// The boxes of one picture, each `[left, top, right, bottom]` in pixels: a row of f32 with shape `[boxes, 4]`.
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
        let [left, top, right, bottom] = corners.map(f64::from);
        let [[left, right], [top, bottom]] = self.moves().locate([[left, right], [top, bottom]])?;
        let corners @ [left, top, right, bottom] = [left, top, right, bottom].map(|place| place as f32);
        (right - left >= 1.0 && bottom - top >= 1.0).then_some(corners)
    }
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

//! The rows of arrays, viewed as images.

use pinfeed_core::{Adapted, Dataset, Error, Result};
use pinfeed_files::{Array, Cifar, Row};

use super::{Image, PixelLayout};
use crate::geometry::check_sides;

/// Views a data set's rows of u8 as [`Image`]s, without a copy.
///
/// A row may be `[height, width, channels]` or `[channels, height, width]`, with 1 or 3 channels, or
/// `[height, width]`. Grey rows stay one channel.
///
/// ```no_run
/// # use pinfeed_files::Array;
/// # use pinfeed_vision::IntoImages;
/// let images = Array::<u8>::open("train_images.npy")?.into_images()?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub trait IntoImages: Dataset + Sized + Sealed {
    /// A sample, with an image in its row's place.
    type Viewed;

    /// The data set of images, or an error if the rows have no image's shape.
    fn into_images(self) -> Result<Adapted<Self, Self::Viewed>>;
}

pub trait Sealed {}

impl Sealed for Array<u8> {}
impl Sealed for Cifar {}

impl IntoImages for Array<u8> {
    type Viewed = Image;

    fn into_images(self) -> Result<Adapted<Self, Image>> {
        let shape = RowShape::of_array(&self)?;
        Ok(self.map_items(move |row| shape.view(row)))
    }
}

impl IntoImages for Cifar {
    type Viewed = (Image, i64);

    fn into_images(self) -> Result<Adapted<Self, (Image, i64)>> {
        let shape = RowShape::of_array(&self.images())?;
        Ok(self.map_items(move |(row, label)| (shape.view(row), label)))
    }
}

impl Image {
    /// Views one row of an array as an image, as [`IntoImages`] does with all of them.
    #[inline]
    pub fn from_row(row: Row<u8>) -> Result<Self> {
        Ok(RowShape::of(row.shape()).map_err(Error::argument)?.view(row))
    }
}

#[derive(Clone, Copy)]
struct RowShape {
    height: usize,
    width: usize,
    layout: PixelLayout,
}

impl RowShape {
    fn of_array(array: &Array<u8>) -> Result<Self> {
        let named = |cause| match array.name(0) {
            Some(first_row) => format!("{first_row}: {cause}"),
            None => cause,
        };
        Self::of(&array.shape()[1..]).map_err(|cause| Error::argument(named(cause)))
    }

    #[inline]
    fn of(shape: &[usize]) -> Result<Self, String> {
        let (height, width, layout) = match *shape {
            [1 | 3, _, 1 | 3] => {
                return Err(format!(
                    "a row of shape {shape:?} may have its channels first or last; say which with `Image::from_pixels`"
                ));
            }
            [height, width] | [height, width, 1] | [1, height, width] => (height, width, PixelLayout::Gray),
            [height, width, 3] => (height, width, PixelLayout::Rgb),
            [3, height, width] => (height, width, PixelLayout::PlanarRgb),
            _ => {
                return Err(format!(
                    "a row of shape {shape:?} is not an image, which is [height, width], or has 1 or 3 channels \
                     before or after them"
                ));
            }
        };
        check_sides(height, width)?;
        Ok(Self { height, width, layout })
    }

    #[inline]
    fn view(self, row: Row<u8>) -> Image {
        Image::from_pixels(row.into_bytes(), self.height, self.width, self.layout)
            .expect("the shape was checked")
    }
}

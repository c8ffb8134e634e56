//! Pictures with their own element type and channels.

use std::path::PathBuf;
use std::sync::Arc;

use pinfeed::{ChannelAxis, Context, Dataset, Image, Size};
use pyo3::prelude::*;

use super::base::Lazy;
use crate::arrays::{Values, dtype_of};
use crate::error::Result;
use crate::picture::{PyPicture, drawing};

/// A picture with the values and the channels that its file has. In a batch it is `[N, C, H, W]`.
///
/// It is for what an `Image` would narrow to 8-bit RGB. Of a TIFF, only the strips or tiles under the crop are decoded.
#[pyclass(frozen, extends = Lazy, module = "pinfeed")]
pub struct Raster(pub Arc<pinfeed::Raster>);

/// One number, or a height and a width.
#[derive(FromPyObject)]
enum Sides {
    Square(usize),
    Both([usize; 2]),
}

impl From<Sides> for Size {
    fn from(sides: Sides) -> Self {
        match sides {
            Sides::Square(side) => side.into(),
            Sides::Both([height, width]) => (height, width).into(),
        }
    }
}

impl Raster {
    fn of(py: Python<'_>, raster: pinfeed::Raster) -> Result<Py<Self>> {
        let raster = Arc::new(raster);
        Lazy { dtype: raster.dtype(), shape: raster.shape().into(), row: raster.clone() }
            .subclass(py, Self(raster))
    }

    fn own(&self) -> pinfeed::Raster {
        (*self.0).clone()
    }

    fn drawn(
        &self,
        py: Python<'_>,
        step: impl FnOnce(pinfeed::Raster, &mut Context) -> pinfeed::Raster,
    ) -> Result<Py<Self>> {
        Self::of(py, drawing(py, |ctx| step(self.own(), ctx))?)
    }
}

#[pymethods]
impl Raster {
    /// A TIFF, PNG or PNM file, with its values as they are stored. Any other picture gives RGB.
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Py<Self>> {
        Self::of(py, py.detach(|| pinfeed::Raster::open(path))?)
    }

    /// The raster in a file's content.
    #[staticmethod]
    fn from_bytes(py: Python<'_>, content: &[u8]) -> Result<Py<Self>> {
        Self::of(py, pinfeed::Raster::from_bytes(content.to_vec())?)
    }

    /// The raster in the file of an image that one of pinfeed's data sets gave, with that image's crops and flips.
    #[staticmethod]
    fn from_image(py: Python<'_>, image: Followed) -> Result<Py<Self>> {
        if let Followed::Image { picture } = &image
            && picture.get().0.stands_for_pillow
        {
            let cause =
                "`Image.open` and `Image.from_bytes` narrow a file as Pillow does; use those of `Raster`";
            return Err(pinfeed::Error::argument(cause).into());
        }
        Self::of(py, pinfeed::Raster::from_image(image.image())?)
    }

    /// Of an array `[H, W]` or `[H, W, C]`. A contiguous one is not copied, so do not change it.
    #[staticmethod]
    #[pyo3(signature = (pixels, *, channels_first = false))]
    fn from_pixels(py: Python<'_>, pixels: &Bound<'_, PyAny>, channels_first: bool) -> Result<Py<Self>> {
        let Values { dtype, shape, bytes } = Values::of_any(pixels)?;
        let row =
            pinfeed_files::array_in_memory("pixels", bytes, dtype, [&[1], &*shape].concat())?.load(0)?;
        let channels = if channels_first { ChannelAxis::First } else { ChannelAxis::Last };
        Self::of(py, pinfeed::Raster::from_any_row(row, channels)?)
    }

    /// With elements of `dtype`. Unless it is `rounded`, a value under the crop that would change is an error.
    #[pyo3(signature = (dtype, *, rounded = false))]
    fn cast(&self, py: Python<'_>, dtype: &Bound<'_, PyAny>, rounded: bool) -> Result<Py<Self>> {
        let dtype = dtype_of(&numpy::PyArrayDescr::new(py, dtype)?)?;
        Self::of(py, if rounded { self.own().cast_rounded_to(dtype) } else { self.own().cast_to(dtype) })
    }

    /// Sets the value of all that lies outside the picture, which is otherwise 0.
    fn with_fill(&self, py: Python<'_>, fill: f64) -> Result<Py<Self>> {
        Self::of(py, self.own().with_fill(fill))
    }

    /// What lies outside the picture has the fill.
    fn crop(&self, py: Python<'_>, top: i64, left: i64, height: usize, width: usize) -> Result<Py<Self>> {
        Self::of(py, self.own().crop(top, left, height, width))
    }

    /// A picture that is too small gets a border.
    fn center_crop(&self, py: Python<'_>, size: Sides) -> Result<Py<Self>> {
        Self::of(py, self.own().center_crop(size))
    }

    /// `RandomCrop`, after a border of `padding` on every side.
    #[pyo3(signature = (size, padding = 0))]
    fn random_crop(&self, py: Python<'_>, size: Sides, padding: usize) -> Result<Py<Self>> {
        self.drawn(py, |raster, ctx| raster.random_crop(size, padding, ctx))
    }

    /// Swaps left and right.
    fn flip(&self, py: Python<'_>) -> Result<Py<Self>> {
        Self::of(py, self.own().flip())
    }

    /// Swaps top and bottom.
    fn vertical_flip(&self, py: Python<'_>) -> Result<Py<Self>> {
        Self::of(py, self.own().vertical_flip())
    }

    /// Swaps left and right, half of the time.
    fn random_flip(&self, py: Python<'_>) -> Result<Py<Self>> {
        self.drawn(py, pinfeed::Raster::random_flip)
    }

    /// Swaps top and bottom, half of the time.
    fn random_vertical_flip(&self, py: Python<'_>) -> Result<Py<Self>> {
        self.drawn(py, pinfeed::Raster::random_vertical_flip)
    }

    /// With the crops, pads and flips of an image or a raster of the same size.
    fn follow(&self, py: Python<'_>, image: Followed) -> Result<Py<Self>> {
        Self::of(py, self.own().follow(image.image())?)
    }
}

/// What labels follow: a `pinfeed.Image`, or a raster.
#[derive(FromPyObject)]
pub enum Followed {
    Image {
        #[pyo3(attribute("_picture"))]
        picture: Py<PyPicture>,
    },
    Raster(Py<Raster>),
}

impl Followed {
    pub fn image(&self) -> &Image {
        match self {
            Self::Image { picture } => &picture.get().0.image,
            Self::Raster(raster) => raster.get().0.frame(),
        }
    }
}

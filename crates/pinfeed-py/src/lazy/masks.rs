//! Segmentation masks, and stacks of instance masks.

use std::path::PathBuf;
use std::sync::Arc;

use pinfeed::{DType, Error, WideMask};
use pyo3::prelude::*;

use super::base::{Lazy, Row};
use super::raster::Followed;
use crate::arrays::Values;
use crate::error::Result;

/// A class for each pixel of a picture. In a batch it is `[N, H, W]`, of uint8, or after `wide` of int32.
#[pyclass(frozen, extends = Lazy, module = "pinfeed")]
pub struct Mask(Depth);

#[derive(Clone)]
enum Depth {
    Narrow(pinfeed::Mask),
    Wide(WideMask),
}

impl Mask {
    pub fn narrow(py: Python<'_>, mask: pinfeed::Mask) -> Result<Py<Self>> {
        Self::of(py, Depth::Narrow(mask))
    }

    fn of(py: Python<'_>, depth: Depth) -> Result<Py<Self>> {
        let (dtype, shape, row): (_, _, Arc<dyn Row>) = match depth.clone() {
            Depth::Narrow(mask) => (DType::U8, vec![mask.height(), mask.width()], Arc::new(mask)),
            Depth::Wide(mask) => (DType::I32, vec![mask.height(), mask.width()], Arc::new(mask)),
        };
        Lazy { row, dtype, shape }.subclass(py, Self(depth))
    }

    fn widened(&self, py: Python<'_>, widen: fn(pinfeed::Mask) -> WideMask) -> Result<Py<Self>> {
        match &self.0 {
            Depth::Narrow(mask) => Self::of(py, Depth::Wide(widen(mask.clone()))),
            Depth::Wide(_) => Err(Error::argument("this mask is wide already").into()),
        }
    }
}

#[pymethods]
impl Mask {
    /// A PNG file whose grey levels, or whose indices into its palette, are the classes.
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Py<Self>> {
        Self::narrow(py, py.detach(|| pinfeed::Mask::open(path))?)
    }

    /// The mask in a file's content.
    #[staticmethod]
    fn from_bytes(py: Python<'_>, content: &[u8]) -> Result<Py<Self>> {
        Self::narrow(py, pinfeed::Mask::from_bytes(content.to_vec())?)
    }

    /// Of an array `[H, W]` of uint8 or int32.
    #[staticmethod]
    fn from_pixels(py: Python<'_>, classes: &Bound<'_, PyAny>) -> Result<Py<Self>> {
        let Values { dtype, shape, bytes } = Values::of_any(classes)?;
        match (dtype, &*shape) {
            (DType::U8 | DType::Bool, &[height, width]) => {
                Self::narrow(py, pinfeed::Mask::from_pixels(bytes, height, width)?)
            }
            (DType::I32, &[height, width]) => {
                let ids: Vec<_> = bytes.as_chunks().0.iter().copied().map(i32::from_ne_bytes).collect();
                Self::of(py, Depth::Wide(WideMask::from_pixels(ids, height, width)?))
            }
            _ => {
                Err(Error::argument(format!("a mask is u8 or i32 of shape [H, W], not {dtype} {shape:?}"))
                    .into())
            }
        }
    }

    /// As int32, for a file of 16 bits.
    fn wide(&self, py: Python<'_>) -> Result<Py<Self>> {
        self.widened(py, pinfeed::Mask::wide)
    }

    /// As int32, with a colour read as `red + 256 * green + 65536 * blue`.
    fn panoptic(&self, py: Python<'_>) -> Result<Py<Self>> {
        self.widened(py, pinfeed::Mask::panoptic)
    }

    /// Sets the class of borders and of uncovered corners, which is otherwise 0.
    fn with_fill(&self, py: Python<'_>, fill: &Bound<'_, PyAny>) -> Result<Py<Self>> {
        let filled = match self.0.clone() {
            Depth::Narrow(mask) => Depth::Narrow(mask.with_fill(fill.extract()?)),
            Depth::Wide(mask) => Depth::Wide(mask.with_fill(fill.extract()?)),
        };
        Self::of(py, filled)
    }

    /// With the geometric transforms that `image` has been given.
    fn follow(&self, py: Python<'_>, image: Followed) -> Result<Py<Self>> {
        let moved = match self.0.clone() {
            Depth::Narrow(mask) => Depth::Narrow(mask.follow(image.image())?),
            Depth::Wide(mask) => Depth::Wide(mask.follow(image.image())?),
        };
        Self::of(py, moved)
    }
}

/// A mask for each object of a picture: uint8 `[K, H, W]`, with 1 on the object.
#[pyclass(frozen, extends = Lazy, module = "pinfeed")]
pub struct MaskStack(pub Arc<pinfeed::MaskStack>);

impl MaskStack {
    pub fn of(py: Python<'_>, stack: pinfeed::MaskStack) -> Result<Py<Self>> {
        let stack = Arc::new(stack);
        Lazy { dtype: DType::U8, shape: stack.shape().into(), row: stack.clone() }.subclass(py, Self(stack))
    }
}

#[pymethods]
impl MaskStack {
    /// Of an array `[K, H, W]` of bool or uint8.
    #[staticmethod]
    fn from_pixels(py: Python<'_>, masks: &Bound<'_, PyAny>) -> Result<Py<Self>> {
        let Values { dtype, shape, bytes } = Values::of_any(masks)?;
        let (DType::Bool | DType::U8, &[_, height, width]) = (dtype, &*shape) else {
            return Err(Error::argument(format!(
                "masks are bool or u8 of shape [K, H, W], not {dtype} {shape:?}"
            ))
            .into());
        };
        Self::of(py, py.detach(|| pinfeed::MaskStack::from_pixels(&bytes, height, width))?)
    }

    /// A mask for each list of polygons, with pycocotools' pixels. A polygon is `[x, y, x, y, ...]`.
    #[staticmethod]
    fn from_polygons(
        py: Python<'_>,
        objects: Vec<Vec<Vec<f64>>>,
        height: usize,
        width: usize,
    ) -> Result<Py<Self>> {
        Self::of(py, py.detach(|| pinfeed::MaskStack::from_polygons::<Vec<f64>>(objects, height, width))?)
    }

    /// With the geometric transforms that `image` has been given.
    fn follow(&self, py: Python<'_>, image: Followed) -> Result<Py<Self>> {
        Self::of(py, (*self.0).clone().follow(image.image())?)
    }

    /// Rounds a batch's height and width up, as `Padded` does a picture's.
    fn to_multiple_of(&self, py: Python<'_>, multiple: usize) -> Result<Py<Self>> {
        Self::of(py, (*self.0).clone().to_multiple_of(multiple))
    }
}

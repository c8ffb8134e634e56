//! The picture as Python holds it, and the generator that its steps draw from.

use std::cell::RefCell;
use std::path::PathBuf;

use numpy::PyUntypedArray;
use pinfeed::{Context, DType, Error, Image, PixelLayout, Rng};
use pyo3::prelude::*;

use super::pillow::{File, as_read_by_pillow};
use super::steps::Step;
use super::tensor::Picture;
use crate::arrays::{Column, Values};
use crate::error::Result;
use crate::interpreter;

thread_local! {
    /// The generator of the sample whose `__getitem__` this thread is in.
    static SAMPLE_RNG: RefCell<Option<Rng>> = const { RefCell::new(None) };
    /// For the steps and the pixels of pictures that Python holds.
    static CONTEXT: RefCell<Context> = RefCell::new(Context::new(0));
}

/// Calls `call`, in which Python draws from `rng`.
pub fn lending_rng<T>(rng: &Rng, call: impl FnOnce() -> T) -> T {
    let outer = SAMPLE_RNG.replace(Some(rng.clone()));
    let outcome = call();
    SAMPLE_RNG.set(outer);
    outcome
}

/// A draw from the sample's generator, or `None` outside a loader.
#[pyfunction]
pub fn sample_seed() -> Option<u64> {
    SAMPLE_RNG.with_borrow_mut(|rng| Some(rng.as_mut()?.next_u64()))
}

/// Calls `call` with a generator of its own, which is seeded as a picture's steps are.
pub fn drawing<T>(py: Python<'_>, call: impl FnOnce(&mut Context) -> T) -> PyResult<T> {
    let seed =
        sample_seed().map_or_else(|| interpreter::call(py, "pinfeed._image", "_seed", ())?.extract(), Ok)?;
    Ok(with_context(|ctx| {
        *ctx.rng() = Rng::new(seed);
        call(ctx)
    }))
}

/// A list of steps, read once.
#[pyclass(frozen)]
pub struct Steps(Vec<Step>);

#[pymethods]
impl Steps {
    #[new]
    fn new(json: &str) -> Result<Self> {
        Ok(Self(serde_json::from_str(json)?))
    }
}

#[pyclass(frozen, name = "Picture")]
pub struct PyPicture(pub Picture);

#[pymethods]
impl PyPicture {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Self> {
        let image =
            py.detach(|| as_read_by_pillow(Image::open(&path).map_err(Into::into), || File::Path(path)))?;
        Ok(Self(Picture::new(image, true)))
    }

    #[staticmethod]
    fn from_bytes(content: &[u8]) -> Result<Self> {
        let ours = Image::from_bytes(content.to_vec()).map_err(Into::into);
        Ok(Self(Picture::new(as_read_by_pillow(ours, || File::Content(content))?, true)))
    }

    #[staticmethod]
    fn from_pixels(pixels: &Bound<'_, PyUntypedArray>, is_channels_first: bool) -> Result<Self> {
        let Values { dtype, shape, bytes } = Values::of(pixels)?;
        let (height, width, layout) = match (dtype, &*shape, is_channels_first) {
            (DType::U8, &[height, width], _)
            | (DType::U8, &[height, width, 1], false)
            | (DType::U8, &[1, height, width], true) => (height, width, PixelLayout::Gray),
            (DType::U8, &[height, width, 3], false) => (height, width, PixelLayout::Rgb),
            (DType::U8, &[3, height, width], true) => (height, width, PixelLayout::PlanarRgb),
            _ => {
                return Err(Error::argument(format!(
                    "pixels are u8 with 1 or 3 channels, not {dtype} {shape:?}"
                ))
                .into());
            }
        };
        Ok(Self(Picture::new(Image::from_pixels(bytes, height, width, layout)?, false)))
    }

    /// Its channels, height and width.
    fn size(&self) -> (usize, usize, usize) {
        (self.0.image.channels(), self.0.image.height(), self.0.image.width())
    }

    fn format(&self) -> &'static str {
        self.0.image.format()
    }

    fn is_normalized(&self) -> bool {
        self.0.normalization.is_some()
    }

    fn then(&self, steps: &Steps, seed: u64) -> Result<Self> {
        with_context(|ctx| {
            *ctx.rng() = Rng::new(seed);
            Ok(Self(Step::apply_all(&steps.0, self.0.clone(), ctx)?))
        })
    }

    fn follow(&self, leader: &Self) -> Result<Self> {
        Ok(Self(Picture { image: self.0.image.clone().follow(&leader.0.image)?, ..self.0.clone() }))
    }

    fn locate_points(&self, points: Vec<[f32; 2]>) -> Vec<[f32; 2]> {
        points.into_iter().map(|point| self.0.image.locate_point(point).unwrap_or([f32::NAN; 2])).collect()
    }

    fn compute(&self, py: Python<'_>) -> Result<Column> {
        let values = py.detach(|| with_context(|ctx| self.0.compute(ctx.scratch())))?;
        Ok(values.into_column(py, self.0.is_channels_last))
    }
}

/// Pillow, and so any Python, may run inside `call` and come back here.
pub fn with_context<T>(call: impl FnOnce(&mut Context) -> T) -> T {
    CONTEXT.with(|context| match context.try_borrow_mut() {
        Ok(mut context) => call(&mut context),
        Err(_) => call(&mut Context::new(0)),
    })
}

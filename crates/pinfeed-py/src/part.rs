//! A leaf with the way in which a batch holds it: stacked, padded or joined.

use pinfeed::{Backend, BoxError, DType, Error, Masked, Padded, Ragged, Sample, Scratch, bf16, f16};
use pinfeed_core::internal::{Assembler, Cast, Description, ListItem, RowWriter, padded_with_bytes};
use pyo3::prelude::*;

use crate::error::Result;
use crate::leaf::Leaf;

#[derive(Clone)]
pub enum Part {
    Stacked(Leaf),
    Padded(Box<Padded<Leaf>>),
    Masked(Box<Masked<Leaf>>),
    Ragged(Box<Ragged<Leaf>>),
}

/// What `pinfeed.Padded` and `pinfeed.Ragged` hold.
#[pyclass(frozen)]
pub struct Varying(Part);

#[pymethods]
impl Varying {
    #[staticmethod]
    fn padded(
        leaf: &Bound<'_, PyAny>,
        fill: Number,
        multiple: usize,
        is_2d: bool,
        has_mask: bool,
    ) -> Result<Self> {
        let leaf = Leaf::of(leaf)?;
        let fill = fill
            .bytes(leaf.dtype())
            .map_err(|cause| Error::argument(format!("`fill` cannot be used: {cause}")))?;
        let padded = padded_with_bytes(leaf, fill).to_multiple_of(multiple);
        let padded = if is_2d { padded.in_2d() } else { padded };
        Ok(Self(if has_mask { Part::Masked(padded.with_mask().into()) } else { Part::Padded(padded.into()) }))
    }

    #[staticmethod]
    fn ragged(leaf: &Bound<'_, PyAny>) -> Result<Self> {
        Ok(Self(Part::Ragged(Ragged(Leaf::of(leaf)?).into())))
    }
}

#[derive(FromPyObject)]
enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    /// As an element of `dtype`, which is rounded only if that is a float.
    fn bytes(self, dtype: DType) -> std::result::Result<[u8; 8], BoxError> {
        let (from, given, real) = match self {
            Self::Int(number) => (DType::I64, number.to_ne_bytes(), number as f64),
            Self::Float(number) => (DType::F64, number.to_ne_bytes(), number),
        };
        let mut bytes = [0; 8];
        let element = &mut bytes[..dtype.size()];
        match dtype {
            DType::F16 => element.copy_from_slice(&f16::from_f64(real).to_ne_bytes()),
            DType::BF16 => element.copy_from_slice(&bf16::from_f64(real).to_ne_bytes()),
            DType::F32 => element.copy_from_slice(&(real as f32).to_ne_bytes()),
            to => Cast { from, to }.apply(&given, element)?,
        }
        Ok(bytes)
    }
}

impl Part {
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        match object.cast::<Varying>() {
            Ok(varying) => Ok(varying.get().0.clone()),
            Err(_) => Leaf::of(object).map(Self::Stacked),
        }
    }
}

macro_rules! on_any {
    ($part:expr, $sample:ident => $call:expr) => {
        match $part {
            Part::Stacked($sample) => $call,
            Part::Padded($sample) => $call,
            Part::Masked($sample) => $call,
            Part::Ragged($sample) => $call,
        }
    };
}

/// Its columns are taken by the sample that it is part of. One that is not stacked needs a loader
/// `with_whole_batches`, as each is that runs Python.
impl Sample for Part {
    type Batch<B: Backend> = ();

    #[inline]
    fn describe_columns(
        &self,
        description: &mut Description,
        scratch: &mut Scratch,
    ) -> std::result::Result<(), BoxError> {
        on_any!(self, sample => sample.describe_columns(description, scratch))
    }

    #[inline]
    fn write_columns(&self, row: &mut RowWriter<'_>) -> std::result::Result<(), BoxError> {
        on_any!(self, sample => sample.write_columns(row))
    }

    fn assemble_batch<B: Backend>(_: &mut Assembler<B>) {}
}

impl ListItem for Part {}

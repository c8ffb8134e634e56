//! The parts of a sample that become tensors.

use std::sync::Arc;

use numpy::PyUntypedArray;
use pinfeed::{AnyElement, AnyRow, BoxError, Compressed, Context, DType, Scratch};
use pinfeed_core::internal::{
    Cast, ColumnSpec, Frame, ListItem, SingleColumn, StoredRow, single_column_sample,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{Column, Values};
use crate::error;
use crate::lazy::Lazy;
use crate::picture::{Picture, PyPicture, Step, with_context};
use crate::rows::Rows;

#[derive(Clone)]
pub enum Leaf {
    /// With the steps that wait for the sample's generator.
    Picture(Box<Picture>, &'static [Step]),
    Row(AnyRow),
    Label(i64),
    Values(Values),
    Rows(Box<Rows>),
    Compressed(Values<Compressed<u8>>),
    Lazy(Box<Lazy>),
    /// From a source to the Python function that makes the sample. It is never in a batch.
    Object(Arc<MakeObject>),
}

type MakeObject = dyn Fn(Python<'_>) -> error::Result<Py<PyAny>> + Send + Sync;

const NOT_A_TENSOR: &str = "this part of a sample is no tensor";

impl Leaf {
    pub fn picture(picture: Picture) -> Self {
        Self::Picture(Box::new(picture), &[])
    }

    pub fn object(make: impl Fn(Python<'_>) -> error::Result<Py<PyAny>> + Send + Sync + 'static) -> Self {
        Self::Object(Arc::new(make))
    }

    /// As `Dataset` takes it: a native picture, a column, or any other object in a list.
    pub fn into_object(self, py: Python<'_>) -> error::Result<Py<PyAny>> {
        Ok(match self {
            Self::Picture(picture, _) => PyPicture(*picture).into_py_any(py)?,
            Self::Object(make) => [make(py)?].into_py_any(py)?,
            other => with_context(|ctx| other.compute(ctx.scratch()))?.into_column(py).into_py_any(py)?,
        })
    }

    /// Of a native picture, a `Lazy`, an array, or an array and the indices of some of its rows.
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(pair) = object.cast::<PyTuple>() {
            let (array, indices) = pair.extract()?;
            return Ok(Self::Rows(Box::new(Rows::of(&array, indices)?)));
        }
        if let Ok(lazy) = object.cast::<Lazy>() {
            return Ok(Self::Lazy(Box::new(lazy.get().clone())));
        }
        match object.cast::<PyPicture>() {
            Ok(picture) => Ok(Self::picture(picture.get().0.clone())),
            Err(_) => Values::of(object.cast::<PyUntypedArray>()?).map(Self::Values),
        }
    }

    /// Applies a picture's steps.
    #[inline]
    pub fn transformed(self, ctx: &mut Context) -> pinfeed::Result<Self> {
        let Self::Picture(mut picture, steps) = self else { return Ok(self) };
        *picture = Step::apply_all(steps, *picture, ctx)?;
        Ok(Self::Picture(picture, &[]))
    }

    pub fn dtype(&self) -> DType {
        match self {
            Self::Picture(picture, _) => picture.normalization.map_or(DType::U8, |(dtype, ..)| dtype),
            Self::Row(row) => row.dtype(),
            Self::Rows(rows) => rows.dtype(),
            Self::Label(_) | Self::Object(_) => DType::I64,
            Self::Values(Values { dtype, .. }) | Self::Compressed(Values { dtype, .. }) => *dtype,
            Self::Lazy(lazy) => lazy.dtype,
        }
    }

    /// Its tensor, outside any batch.
    pub fn compute(&self, scratch: &mut Scratch) -> Result<Computed, BoxError> {
        let shape = match self {
            Self::Picture(picture, _) => {
                return Ok(Computed(picture.compute(scratch)?, picture.is_channels_last));
            }
            Self::Row(row) => row.shape(),
            Self::Rows(rows) => rows.shape(),
            Self::Label(_) | Self::Object(_) => &[][..],
            Self::Values(Values { shape, .. }) | Self::Compressed(Values { shape, .. }) => shape,
            Self::Lazy(lazy) => return Ok(Computed(lazy.compute(scratch)?, false)),
        };
        let dtype = self.dtype();
        let mut bytes = vec![0; shape.iter().product::<usize>() * dtype.size()];
        match self {
            Self::Label(label) => bytes.copy_from_slice(&label.to_ne_bytes()),
            _ => self.write_row(&mut bytes, scratch)?,
        }
        Ok(Computed(Values { dtype, shape: shape.into(), bytes }, false))
    }
}

/// One leaf's tensor, and whether its channels are last.
pub struct Computed(Values<Vec<u8>>, bool);

impl Computed {
    pub fn into_column(self, py: Python<'_>) -> Column {
        self.0.into_column(py, self.1)
    }
}

impl SingleColumn for Leaf {
    type Element = AnyElement;

    #[inline]
    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        match self {
            Self::Picture(picture, _) => picture.spec(scratch),
            Self::Row(row) => row.spec(scratch),
            Self::Rows(rows) => Ok(ColumnSpec::new(rows.dtype(), rows.shape())),
            Self::Label(label) => label.spec(scratch),
            Self::Values(Values { dtype, shape, .. }) | Self::Compressed(Values { dtype, shape, .. }) => {
                Ok(ColumnSpec::new(*dtype, shape))
            }
            Self::Lazy(lazy) => lazy.row.row_spec(scratch),
            Self::Object(_) => Err(NOT_A_TENSOR.into()),
        }
    }

    #[inline]
    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        match self {
            Self::Picture(picture, _) => picture.write_row(row, scratch),
            Self::Row(stored) => stored.write_row(row, scratch),
            Self::Rows(rows) => {
                rows.write(row);
                Ok(())
            }
            Self::Label(label) => label.write_row(row, scratch),
            Self::Values(values) => {
                Ok(Cast { from: values.dtype, to: values.dtype }.apply(&values.bytes, row)?)
            }
            Self::Compressed(values) => values.bytes.write_row(row, scratch),
            Self::Lazy(lazy) => lazy.row.write(row, None, scratch),
            Self::Object(_) => Err(NOT_A_TENSOR.into()),
        }
    }

    fn write_framed(&self, row: &mut [u8], frame: Frame<'_>, scratch: &mut Scratch) -> Result<(), BoxError> {
        match self {
            Self::Lazy(lazy) => lazy.row.write(row, Some(frame), scratch),
            _ => frame.pad(row, |row| self.write_row(row, scratch)),
        }
    }

    #[inline]
    fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        match self {
            Self::Picture(picture, _) => picture.stored_row(),
            Self::Row(row) => row.stored_row(),
            _ => Ok(None),
        }
    }
}

single_column_sample!([] Leaf => AnyElement);

impl ListItem for Leaf {}

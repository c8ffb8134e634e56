//! The parts of a sample that become tensors.

use numpy::PyUntypedArray;
use pinfeed::{AnyElement, AnyRow, BoxError, Compressed, Context, Scratch};
use pinfeed_core::internal::{Cast, ColumnSpec, ListItem, SingleColumn, StoredRow, single_column_sample};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{Column, Values};
use crate::picture::{Picture, PyPicture, Step};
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
}

impl Leaf {
    pub fn picture(picture: Picture) -> Self {
        Self::Picture(Box::new(picture), &[])
    }

    /// Of a native picture, an array, or an array and the indices of some of its rows.
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(pair) = object.cast::<PyTuple>() {
            let (array, indices) = pair.extract()?;
            return Ok(Self::Rows(Box::new(Rows::of(&array, indices)?)));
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

    /// Its tensor, outside any batch.
    pub fn compute(&self, scratch: &mut Scratch) -> Result<Computed, BoxError> {
        let (dtype, shape) = match self {
            Self::Picture(picture, _) => {
                return Ok(Computed(picture.compute(scratch)?, picture.is_channels_last));
            }
            Self::Row(row) => (row.dtype(), row.shape()),
            Self::Rows(rows) => (rows.dtype(), rows.shape()),
            Self::Label(_) => (pinfeed::DType::I64, &[][..]),
            Self::Values(Values { dtype, shape, .. }) | Self::Compressed(Values { dtype, shape, .. }) => {
                (*dtype, &**shape)
            }
        };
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

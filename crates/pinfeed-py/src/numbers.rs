//! Wide tables of numbers, and a data set's mean and deviation.

use std::path::PathBuf;

use numpy::PyArrayDescr;
use pinfeed::{Error, Moments};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::dtype_of;
use crate::error::Result;
use crate::options;
use crate::samples::{Origin, Samples};
use crate::source::Source;
use crate::table::{Syntax, Table};

#[pyclass(frozen)]
pub struct NumberTable(pinfeed::NumberTable);

#[pymethods]
impl NumberTable {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, syntax: Syntax) -> Result<Self> {
        Ok(Self(py.detach(|| syntax.options().open_numbers(path))?))
    }

    #[staticmethod]
    fn of_table(py: Python<'_>, table: &Table) -> Result<Self> {
        Ok(Self(py.detach(|| table.0.to_numbers())?))
    }

    fn names(&self) -> Vec<String> {
        self.0.names().into()
    }

    fn select(&self, names: Vec<String>) -> Result<Self> {
        Ok(Self(self.0.select(names)?))
    }

    fn without(&self, names: Vec<String>) -> Result<Self> {
        Ok(Self(self.0.without(names)?))
    }

    fn fill_missing(&self, values: Vec<f64>) -> Result<Self> {
        Ok(Self(self.0.fill_missing(&values)?))
    }

    /// Of all its columns, or of one.
    fn array(&self, py: Python<'_>, column: Option<&str>, dtype: &Bound<'_, PyArrayDescr>) -> Result<Source> {
        let dtype = dtype_of(dtype)?;
        let array = py.detach(|| {
            column.map_or_else(|| self.0.to_any_array(dtype), |name| self.0.any_column(name, dtype))
        });
        Ok(Source::of_array(array?))
    }

    fn present(&self) -> Result<Source> {
        Ok(Source::of_array(self.0.present()?.into()))
    }
}

/// The means, the deviations and the element type of each sample's first leaf.
#[pyfunction]
pub fn moments(
    origin: &Bound<'_, PyAny>,
    per: Option<&str>,
    options: &Bound<'_, PyDict>,
) -> Result<(Vec<f64>, Vec<f64>, String)> {
    let measure = match per {
        Some("channel") => Moments::per_channel,
        Some("column") => Moments::per_column,
        None => Moments::overall,
        Some(other) => {
            return Err(
                Error::argument(format!("`per` is \"channel\", \"column\" or None, not {other:?}")).into()
            );
        }
    };
    let samples = options::apply(Samples::new(Origin::of(origin)?).builder(true), options)?;
    let leaves = samples.try_map(|sample, _| {
        Ok(sample.into_first_leaf().ok_or("its first part is no plain picture or array")?)
    });
    let moments = origin.py().detach(|| measure(leaves))?;
    Ok((moments.mean().into(), moments.std().into(), moments.dtype().to_string()))
}

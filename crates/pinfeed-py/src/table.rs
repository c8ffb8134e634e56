//! Tables' rows as Python's values, and the options for fetching.

use std::path::PathBuf;
use std::time::Duration;

use pinfeed::{Cell, Dataset, Error, FetchOptions, ManifestOptions};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::error::Result;

#[pyclass(frozen)]
pub struct Table(pub pinfeed::Table);

#[pymethods]
impl Table {
    #[new]
    fn open(
        py: Python<'_>,
        path: PathBuf,
        columns: Option<Vec<String>>,
        split: Option<String>,
    ) -> Result<Self> {
        let options =
            columns.into_iter().fold(pinfeed::Table::options(), |options, columns| options.columns(columns));
        let options = split.into_iter().fold(options, |options, split| options.split(split));
        Ok(Self(py.detach(|| options.open(path))?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn columns(&self) -> Vec<String> {
        self.0.columns().into()
    }

    fn classes(&self, column: &str) -> Vec<String> {
        self.0.classes(column)
    }

    fn blocks(&self) -> Vec<(usize, usize)> {
        self.0.blocks().into_iter().map(|block| (block.start, block.end)).collect()
    }

    fn row<'py>(&self, py: Python<'py>, index: usize) -> Result<Vec<Bound<'py, PyAny>>> {
        let row = py.detach(|| self.0.load(index))?;
        Ok(row.cells().iter().map(|cell| value_of(py, cell)).collect::<PyResult<_>>()?)
    }
}

/// How a CSV or TSV file is written: its delimiter, its header's row, whether it has a header, whether quotes, and
/// its decimal mark.
#[derive(FromPyObject)]
pub struct Syntax(Option<char>, Option<u64>, Option<bool>, Option<bool>, Option<char>);

impl Syntax {
    pub fn options(self) -> ManifestOptions {
        let options = self.0.into_iter().fold(ManifestOptions::new(), ManifestOptions::delimiter);
        let options = self.1.into_iter().fold(options, ManifestOptions::header_row);
        let options = self.2.into_iter().fold(options, ManifestOptions::has_header);
        let options = self.3.into_iter().fold(options, ManifestOptions::quotes);
        self.4.into_iter().fold(options, ManifestOptions::decimal)
    }
}

pub fn value_of<'py>(py: Python<'py>, cell: &Cell) -> PyResult<Bound<'py, PyAny>> {
    match cell {
        Cell::Bool(value) => value.into_bound_py_any(py),
        Cell::Int(value) => value.into_bound_py_any(py),
        Cell::Float(value) => value.into_bound_py_any(py),
        Cell::Text(text) => text.into_bound_py_any(py),
        Cell::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Cell::List(items) => {
            items.iter().map(|item| value_of(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Cell::Struct(fields) => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(name, value)| dict.set_item(name, value_of(py, value)?))?;
            Ok(dict.into_any())
        }
        _ => Ok(py.None().into_bound(py)),
    }
}

#[pyfunction]
pub fn set_fetching(
    disk_cache: Option<(PathBuf, u64)>,
    budget: Option<u64>,
    block_budget: Option<u64>,
    requests: Option<usize>,
    patience: Option<f64>,
) -> Result<()> {
    let patience = patience.map(Duration::try_from_secs_f64).transpose().map_err(Error::argument)?;
    let mut options = disk_cache
        .into_iter()
        .fold(FetchOptions::new(), |options, (folder, bytes)| options.disk_cache(folder, bytes));
    options = budget.into_iter().fold(options, FetchOptions::budget);
    options = block_budget.into_iter().fold(options, FetchOptions::block_budget);
    options = requests.into_iter().fold(options, FetchOptions::requests);
    Ok(patience.into_iter().fold(options, FetchOptions::patience).apply()?)
}

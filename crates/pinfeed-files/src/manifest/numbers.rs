//! A CSV or TSV file as a table of numbers.

use std::path::Path;

use pinfeed_core::Result;

use super::cell::Cell;
use super::error::RowError;
use super::row::Cells;
use super::{ManifestOptions, table};
use crate::notation::parse_cell_number;
use crate::{NumberColumns, NumberTable, url};

impl NumberTable {
    /// Reads a CSV or TSV file into RAM. For one that needs options, use [`ManifestOptions::open_numbers`].
    ///
    /// An empty cell, `NA`, `NaN`, `null`, `?` and the like are missing, and `true` and `false` are 1 and 0.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ManifestOptions::new().open_numbers(path)
    }
}

impl ManifestOptions {
    /// Reads a [`NumberTable`]. With no header, its columns are named by their numbers, from 1.
    pub fn open_numbers(self, path: impl AsRef<Path>) -> Result<NumberTable> {
        let path = path.as_ref();
        let start = |names: &[String]| NumberColumns::new(&url::shown(path), names);
        let (numbers, mut columns) = table::read_every_column(path, self, start, |numbers, cells, line| {
            if self.delimiter == Some(' ') {
                check_single_spaces(cells)?;
            }
            push_row(numbers, cells, line)
        })?;
        let totals =
            "the last row is the sum of the others, and is loaded as a sample; remove it if it is a total";
        columns.warnings.extend(numbers.ends_with_totals().then(|| totals.into()));
        Ok(numbers.finish(columns.warnings))
    }
}

/// The spaces that align columns must not pass for missing values. One may end the row.
fn check_single_spaces(mut cells: Cells<'_>) -> Result<(), RowError> {
    while !cells.packed.is_empty() {
        if cells.take().is_some_and(Cell::is_blank) && !cells.packed.is_empty() {
            let cause = "spaces that align columns would be missing values; put one between cells, and write NaN for a gap";
            return Err(RowError::Invalid(cause.into()));
        }
    }
    Ok(())
}

fn push_row(numbers: &mut NumberColumns, mut cells: Cells<'_>, line: u64) -> Result<(), RowError> {
    let mut first_absent = None;
    let number = |column| match cells.take() {
        Some(cell) => cell.parse(parse_cell_number).map_err(|cause| format!("on line {line}, {cause}")),
        None => {
            first_absent.get_or_insert(column);
            Ok(f64::NAN)
        }
    };
    numbers.push_row(number).map_err(RowError::Invalid)?;
    // A file that was cut short must not pass for one with missing values.
    match first_absent.filter(|&column| numbers.has_name_from(column)) {
        Some(cells) => Err(RowError::Invalid(format!(
            "the row ends after {cells} cells, before the header does; a missing value needs an empty cell"
        ))),
        None => Ok(()),
    }
}

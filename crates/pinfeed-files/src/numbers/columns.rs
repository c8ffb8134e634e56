//! A table of numbers while its rows are read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::{Error, Result};

use super::table::{Column, NumberTable};

/// 16 GiB of f64s.
const MAX_CELLS: usize = 1 << 31;

/// What a reader of any format adds its rows to.
pub struct NumberColumns {
    path: PathBuf,
    names: Vec<String>,
    /// A column's values, until its first cell that is no number.
    values: Vec<Result<Vec<f64>, String>>,
    len: usize,
}

impl NumberColumns {
    /// Messages call it `path`.
    pub fn new(path: &Path, names: &[String]) -> Self {
        Self { path: path.into(), names: names.into(), values: vec![Ok(Vec::new()); names.len()], len: 0 }
    }

    /// Refuses at once what would be past the limit.
    pub fn check_room(&self, rows: usize) -> Result<()> {
        self.check_cells(rows).map_err(|cause| Error::file(&self.path, cause))
    }

    fn check_cells(&self, rows: usize) -> Result<(), String> {
        if rows.saturating_mul(self.names.len().max(1)) > MAX_CELLS {
            return Err(format!("a table of numbers is kept in RAM, and may have {MAX_CELLS} cells"));
        }
        Ok(())
    }

    /// Asks `number` for each column in turn. NaN is a missing value, and an error says where and why a cell is no number.
    pub fn push_row(&mut self, mut number: impl FnMut(usize) -> Result<f64, String>) -> Result<(), String> {
        self.len += 1;
        self.check_cells(self.len)?;
        for (place, column) in self.values.iter_mut().enumerate() {
            match (number(place), &mut *column) {
                (Ok(value), Ok(values)) => {
                    values.try_reserve(1).map_err(|_| "there is no memory for more rows")?;
                    values.push(value);
                }
                (Err(cause), Ok(_)) => *column = Err(cause),
                (_, Err(_)) => {}
            }
        }
        Ok(())
    }

    pub(crate) fn has_name_from(&self, column: usize) -> bool {
        self.names[column..].iter().any(|name| !name.is_empty())
    }

    /// Whether the last row is the sum of the others, in most of the columns where it has a number.
    pub(crate) fn ends_with_totals(&self) -> bool {
        let is_total = |values: &Vec<f64>| {
            let (last, above) = values.split_last().filter(|(last, _)| last.is_finite())?;
            let terms = above.iter().filter(|value| value.is_normal());
            Some(terms.clone().count() > 2 && (terms.sum::<f64>() - last).abs() <= 1e-9 * last.abs())
        };
        let (totals, others): (Vec<_>, _) =
            self.values.iter().flatten().filter_map(is_total).partition(|&is| is);
        totals.len() > others.len()
    }

    /// The table, less the columns that have neither a name nor a value, which a delimiter at each line's end makes.
    pub fn finish(self, warnings: Vec<String>) -> NumberTable {
        let is_real = |(name, values): &(String, Result<Vec<f64>, String>)| {
            !name.is_empty() || !values.as_ref().is_ok_and(|values| values.iter().all(|value| value.is_nan()))
        };
        let real = self.names.into_iter().zip(self.values).filter(is_real);
        let (names, columns) =
            real.map(|(name, values)| (name, Column { values: Arc::new(values), fill: f64::NAN })).unzip();
        let warnings = warnings.into_iter().map(Arc::from).collect();
        NumberTable { path: self.path, warnings, len: self.len, names, columns }
    }
}

//! Choosing a table's columns, and making arrays of them.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use pinfeed_core::internal::Cast;
use pinfeed_core::{BoxError, DType, Element, Error, Result};

use crate::array::parsed_array;
use crate::column_names::locate;
use crate::notation::LARGEST_EXACT;
use crate::quoting::{excerpt, name_list};
use crate::{AnyArray, Array, zeroed};

/// The rows that are converted together, so that a wide table is written in the cache.
const RUN: usize = 256;

/// The columns of a table of numbers with missing values, however many, to be made into [`Array`]s.
///
/// It is in RAM, and what its methods return shares the values. A column of text is an error only once its values are
/// asked for. Names are matched as a [`Manifest`](crate::Manifest)'s are.
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_files::NumberTable;
/// let table = NumberTable::open("houses.csv")?;
/// let features = table.without(["id", "price"])?.fill_missing(&[0.0])?.to_array::<f32>()?;
/// let train = features.zip(table.column::<f32>("price")?)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct NumberTable {
    pub(super) path: PathBuf,
    pub(super) warnings: Vec<Arc<str>>,
    pub(super) len: usize,
    pub(super) names: Vec<String>,
    pub(super) columns: Vec<Column>,
}

#[derive(Clone)]
pub(super) struct Column {
    /// NaN where one is missing. The error tells of the first cell that is no number.
    pub values: Arc<Result<Vec<f64>, String>>,
    pub fill: f64,
}

impl NumberTable {
    /// The columns' names, in their order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// These columns, in this order.
    pub fn select(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        Ok(self.at(&self.places_of(names)?))
    }

    /// All columns but these.
    pub fn without(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut is_kept = vec![true; self.names.len()];
        self.places_of(names)?.into_iter().for_each(|place| is_kept[place] = false);
        Ok(self.at(&Vec::from_iter((0..is_kept.len()).filter(|&place| is_kept[place]))))
    }

    /// Sets what stands for a missing value, in place of NaN: one value for all columns, or one for each, such as its mean.
    #[doc(alias = "fillna")]
    pub fn fill_missing(&self, values: &[f64]) -> Result<Self> {
        if values.len() != 1 && values.len() != self.columns.len() {
            let (given, width) = (values.len(), self.columns.len());
            return Err(Error::argument(format!(
                "`fill_missing` needs 1 value or {width}, one a column, and has {given}"
            )));
        }
        let mut filled = self.clone();
        filled.columns.iter_mut().zip(values.iter().cycle()).for_each(|(column, &fill)| column.fill = fill);
        Ok(filled)
    }

    /// The values as `[rows, columns]`. Floats are rounded to the nearest, and integers must fit exactly.
    pub fn to_array<E: Element>(&self) -> Result<Array<E>> {
        self.to_any_array(E::DTYPE)?.typed()
    }

    /// [`to_array`](Self::to_array) for a type that is known at run time.
    pub fn to_any_array(&self, dtype: DType) -> Result<AnyArray> {
        self.array(dtype, vec![self.len, self.columns.len()], filled)
    }

    /// One column as `[rows]`, such as the labels. It is converted as by [`to_array`](Self::to_array).
    pub fn column<E: Element>(&self, name: &str) -> Result<Array<E>> {
        self.any_column(name, E::DTYPE)?.typed()
    }

    /// [`column`](Self::column) for a type that is known at run time.
    pub fn any_column(&self, name: &str, dtype: DType) -> Result<AnyArray> {
        self.select([name])?.array(dtype, vec![self.len], filled)
    }

    /// Whether the file has each value, as `[rows, columns]`, whatever has been filled in.
    #[doc(alias = "notna")]
    pub fn present(&self) -> Result<Array<bool>> {
        self.array(DType::Bool, vec![self.len, self.columns.len()], |value, _| (!value.is_nan()).into())?
            .typed()
    }

    fn at(&self, places: &[usize]) -> Self {
        let (names, columns) =
            places.iter().map(|&at| (self.names[at].clone(), self.columns[at].clone())).unzip();
        Self { path: self.path.clone(), warnings: self.warnings.clone(), len: self.len, names, columns }
    }

    fn places_of(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<usize>> {
        // A search of thousands of names for each of thousands would take too long.
        let mut exact = HashMap::new();
        for (place, name) in self.names.iter().enumerate() {
            exact.entry(name.as_str()).and_modify(|only| *only = None).or_insert(Some(place));
        }
        let place_of = |name: &str| match exact.get(name) {
            Some(&Some(place)) => Ok(place),
            _ => locate(&[name], &self.names)?[0].ok_or_else(|| {
                format!("there is no column {}; the columns are {}", excerpt(name), name_list(&self.names))
            }),
        };
        names
            .into_iter()
            .map(|name| place_of(name.as_ref()).map_err(|cause| Error::file(&self.path, cause)))
            .collect()
    }

    /// `shown` is given each value, and its column's fill.
    fn array(&self, dtype: DType, shape: Vec<usize>, shown: fn(f64, f64) -> f64) -> Result<AnyArray> {
        let bytes = self.bytes(dtype, shown).map_err(|cause| Error::file(&self.path, cause))?;
        parsed_array(&self.path, &self.warnings, bytes.into(), dtype, shape)
    }

    fn bytes(&self, dtype: DType, shown: fn(f64, f64) -> f64) -> Result<Vec<u8>, BoxError> {
        let (columns, size) = (self.numbers()?, dtype.size());
        let row_bytes = columns.len() * size;
        let (mut bytes, mut run, mut converted) = (zeroed(self.len * row_bytes)?, Vec::new(), [0; RUN * 8]);
        for (first, rows) in (0..).step_by(RUN).zip(bytes.chunks_mut(RUN * row_bytes)) {
            for (place, values) in columns.iter().enumerate() {
                run.clear();
                run.extend(
                    values[first..].iter().take(RUN).map(|&value| shown(value, self.columns[place].fill)),
                );
                convert(&run, dtype, &mut converted).map_err(|(row, cause)| {
                    format!("in the column {}, row {}: {cause}", excerpt(&self.names[place]), first + row)
                })?;
                for (row, value) in rows.chunks_exact_mut(row_bytes).zip(converted.chunks_exact(size)) {
                    row[place * size..][..size].copy_from_slice(value);
                }
            }
        }
        Ok(bytes)
    }

    /// Each column's values, if all are fit for an array.
    fn numbers(&self) -> Result<Vec<&[f64]>, String> {
        if self.columns.is_empty() {
            return Err("no column is chosen".into());
        }
        if self.names.iter().any(String::is_empty) {
            return Err(
                r#"a column has no name, as pandas' index has none; name it, or say `without([""])`"#.into(),
            );
        }
        let is_index = |name: &&String| name.starts_with("__index_level_");
        if let Some(index) = self.names.iter().find(is_index).filter(|_| self.names.len() > 1) {
            return Err(format!(
                "the column {} is pandas' index; leave it out with `without`",
                excerpt(index)
            ));
        }
        let (mut numbers, mut others, mut first_cause) = (Vec::new(), Vec::new(), None);
        for (name, column) in self.names.iter().zip(&self.columns) {
            match &*column.values {
                Ok(values) => numbers.push(&values[..]),
                Err(cause) => {
                    others.push(name);
                    first_cause.get_or_insert(cause);
                }
            }
        }
        let Some(cause) = first_cause else { return Ok(numbers) };
        Err(format!(
            "the column {} is not all numbers: {cause}; mend or leave out {}, with `without` or `select`",
            excerpt(others[0]),
            name_list(&others)
        ))
    }
}

fn filled(value: f64, fill: f64) -> f64 {
    if value.is_nan() { fill } else { value }
}

/// The error has the place of the first value that does not fit.
fn convert(values: &[f64], to: DType, out: &mut [u8]) -> Result<(), (usize, BoxError)> {
    let cast = Cast { from: DType::F64, to };
    let mut attempt =
        |values: &[f64]| match values.iter().find(|value| value.is_nan() || value.abs() >= LARGEST_EXACT) {
            _ if to == DType::F64 || cast.may_round() => cast.round(bytemuck::cast_slice(values), out),
            Some(value) if value.is_nan() => {
                Err(format!("a value is missing, and {to} has no NaN; call `fill_missing`").into())
            }
            Some(value) => Err(format!("{value:e} is too large to be read as a whole number").into()),
            None => Ok(cast.apply(bytemuck::cast_slice(values), out)?),
        };
    attempt(values).or_else(|_| {
        (0..values.len())
            .try_for_each(|place| attempt(&values[place..=place]).map_err(|cause| (place, cause)))
    })
}

impl fmt::Debug for NumberTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NumberTable({} rows of {} columns in {})", self.len, self.names.len(), self.path.display())
    }
}

//! One row of a table, and its values.

use std::sync::Arc;

use pinfeed_core::{Error, ErrorKind, Result};
use pinfeed_io::Bytes;

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number. Dates and times are their stored numbers.
    Int(i64),
    /// A floating-point number of any width.
    Float(f64),
    /// A string.
    Text(String),
    /// Binary data. For a picture or a sound, the content of its file.
    Bytes(Bytes),
    /// A list, or one axis of an array.
    List(Vec<Cell>),
    /// Named values.
    Struct(Vec<(String, Cell)>),
}

impl Cell {
    fn int(&self) -> Option<i64> {
        match *self {
            Self::Int(value) => Some(value),
            Self::Bool(value) => Some(value.into()),
            _ => None,
        }
    }

    pub(crate) fn float(&self) -> Option<f64> {
        if let Self::Float(value) = *self { Some(value) } else { self.int().map(|value| value as f64) }
    }

    fn list<T>(&self, item: fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        if let Self::List(items) = self { items.iter().map(item).collect() } else { None }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a truth value",
            Self::Int(_) => "a whole number",
            Self::Float(_) => "a float",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "a list of something else",
            Self::Struct(_) => "a struct",
        }
    }
}

/// The chosen columns of one row of a [`Table`](crate::Table).
///
/// Each typed method fails on a null or a value of another type, naming the column. For those, match on [`get`](Self::get).
#[derive(Clone, Debug, PartialEq)]
pub struct TableRow {
    pub(crate) names: Arc<[String]>,
    pub(crate) cells: Vec<Cell>,
}

impl TableRow {
    /// The values, in the order of the table's [`columns`](crate::Table::columns).
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The same values, without a copy.
    pub fn into_cells(self) -> Vec<Cell> {
        self.cells
    }

    /// The value in a column.
    pub fn get(&self, column: &str) -> Result<&Cell> {
        let place = self.names.iter().position(|name| name == column);
        let missing = || Error::argument(format!("the row has no column {column:?}, only {:?}", self.names));
        place.map(|place| &self.cells[place]).ok_or_else(missing)
    }

    /// A whole number, or a truth value as 0 or 1.
    pub fn int(&self, column: &str) -> Result<i64> {
        self.typed(column, "a whole number", Cell::int)
    }

    /// Any number.
    pub fn float(&self, column: &str) -> Result<f64> {
        self.typed(column, "a number", Cell::float)
    }

    /// A string.
    pub fn text(&self, column: &str) -> Result<&str> {
        self.typed(column, "text", |cell| if let Cell::Text(text) = cell { Some(&**text) } else { None })
    }

    /// Binary data, such as a picture's file.
    pub fn bytes(&self, column: &str) -> Result<Bytes> {
        self.typed(
            column,
            "bytes",
            |cell| if let Cell::Bytes(bytes) = cell { Some(bytes.clone()) } else { None },
        )
    }

    /// A list of whole numbers, such as tokens.
    pub fn ints(&self, column: &str) -> Result<Vec<i64>> {
        self.typed(column, "a list of whole numbers", |cell| cell.list(Cell::int))
    }

    /// A list of numbers, such as an embedding.
    pub fn floats(&self, column: &str) -> Result<Vec<f64>> {
        self.typed(column, "a list of numbers", |cell| cell.list(Cell::float))
    }

    fn typed<'a, T>(
        &'a self,
        column: &str,
        wanted: &str,
        convert: impl Fn(&'a Cell) -> Option<T>,
    ) -> Result<T> {
        let cell = self.get(column)?;
        let cause = || format!("the column {column:?} holds {}, where {wanted} should be", cell.kind());
        convert(cell).ok_or_else(|| Error::new(ErrorKind::Sample, cause()))
    }
}

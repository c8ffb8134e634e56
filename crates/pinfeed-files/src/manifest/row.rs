//! The wanted cells of one row, packed as text, and their way into the user's struct.

use std::borrow::Cow;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, MapAccess};

use super::cell::{Cell, Syntax};
use super::error::RowError;
use crate::arena::{split_entry, write_entry};

/// Stands for a cell that the row does not have. No text is spelled so in UTF-8.
const ABSENT: &[u8] = b"\xff";

pub fn pack_cell(packed: &mut Vec<u8>, cell: Option<&str>) {
    write_entry(packed, cell.map_or(ABSENT, str::as_bytes));
}

/// Cells as [`pack_cell`] wrote them. Each is `None` where the row has no such cell.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub packed: &'a [u8],
    pub syntax: Syntax,
}

impl<'a> Cells<'a> {
    pub fn take(&mut self) -> Option<Cell<'a>> {
        let (cell, rest) = split_entry(self.packed);
        self.packed = rest;
        Some(Cell::new(str::from_utf8(cell).ok()?, self.syntax))
    }

    pub fn skip(mut self, count: usize) -> Self {
        self.packed = (0..count).fold(self.packed, |rest, _| split_entry(rest).1);
        self
    }

    /// A cell that must hold something. `name` is for the message.
    pub fn required(self, position: usize, name: &str) -> Result<Cell<'a>, RowError> {
        self.skip(position)
            .take()
            .filter(|cell| !cell.is_blank())
            .ok_or_else(|| RowError::Missing(name.into()))
    }

    /// The first cells, which may be empty. `names` are for the message.
    pub fn texts<'n>(
        mut self,
        names: impl Iterator<Item = &'n str>,
    ) -> impl Iterator<Item = Result<Cow<'a, str>, RowError>> {
        names.map(move |name| {
            self.take()
                .ok_or_else(|| RowError::Missing(name.into()))?
                .text()
                .map_err(|error| error.in_column(name))
        })
    }

    pub fn deserialize<Row: DeserializeOwned>(self, fields: &[&str]) -> Result<Row, RowError> {
        Row::deserialize(MapAccessDeserializer::new(Fields {
            names: fields.iter(),
            cells: self,
            current: None,
        }))
    }
}

/// Takes each row's cells, in the order of the wanted names, and the line on which the row starts.
pub trait RowSink: FnMut(Cells<'_>, u64) -> Result<(), RowError> {}

impl<F: FnMut(Cells<'_>, u64) -> Result<(), RowError>> RowSink for F {}

/// A row as a map from field names to cells. Absent cells are left out, so that serde's defaults apply.
struct Fields<'a> {
    names: std::slice::Iter<'a, &'a str>,
    cells: Cells<'a>,
    current: Option<(&'a str, Cell<'a>)>,
}

impl<'de> MapAccess<'de> for Fields<'de> {
    type Error = RowError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, RowError> {
        self.current = self.names.find_map(|&name| Some((name, self.cells.take()?)));
        self.current.map(|(name, _)| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, RowError> {
        let (name, cell) = self.current.take().expect("serde asks for the key first");
        seed.deserialize(cell).map_err(|error| match error {
            _ if cell.is_blank() => RowError::Missing(name.into()),
            error => error.in_column(name),
        })
    }
}

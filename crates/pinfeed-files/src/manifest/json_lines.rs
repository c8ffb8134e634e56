//! JSON Lines: one object a line.

use std::borrow::Cow;
use std::fmt;
use std::io::BufRead;

use pinfeed_core::BoxError;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::cell::Syntax;
use super::columns::Columns;
use super::error::RowError;
use super::lines::TextLines;
use super::row::{Cells, RowSink, pack_cell};
use crate::column_names::locate;
use crate::json_line::{Key, ONE_LIST, without_non_finite, without_position};
use crate::quoting::name_list;

pub fn read(
    lines: TextLines<impl BufRead>,
    wanted: &[&str],
    mut sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let mut columns = Columns { is_found: vec![false; wanted.len()], ..Columns::default() };
    let mut packed = Vec::new();
    lines.for_each(|json, line| {
        let mut standard = None;
        let object = serde_json::from_str::<Object<'_>>(json)
            .or_else(|error| serde_json::from_str(standard.insert(without_non_finite(json).ok_or(error)?)))
            .map_err(|error| not_an_object(line, json, &error))?;
        if columns.names.is_empty() {
            columns.names.extend(object.keys.iter().map(|key| key.to_string()));
        }
        packed.clear();
        let positions = locate(wanted, &object.keys).map_err(|cause| format!("line {line}: {cause}"))?;
        for (position, is_found) in positions.into_iter().zip(&mut columns.is_found) {
            *is_found |= position.is_some();
            pack_cell(&mut packed, position.map(|at| object.values[at].get()));
        }
        sink(Cells { packed: &packed, syntax: Syntax::Json }, line).map_err(|error| match error {
            RowError::Missing(_) => {
                format!("{}; its keys are {}", error.at_line(line), name_list(&object.keys))
            }
            error => error.at_line(line),
        })?;
        Ok(())
    })?;
    Ok(columns)
}

fn not_an_object(line: u64, json: &str, error: &serde_json::Error) -> String {
    if line == 1 && json.trim_start().starts_with('[') {
        return format!("line 1: {ONE_LIST}");
    }
    let cause = if error.is_eof() { "it is cut short".into() } else { without_position(error) };
    format!("line {line}, column {}: {cause}; JSON Lines has one whole object on each line", error.column())
}

/// The top level of an object, with repeated keys kept and the values not parsed.
#[derive(Default)]
struct Object<'a> {
    keys: Vec<Cow<'a, str>>,
    values: Vec<&'a RawValue>,
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object::default())
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = map.next_entry()? {
            self.keys.push(key);
            self.values.push(value);
        }
        Ok(self)
    }
}

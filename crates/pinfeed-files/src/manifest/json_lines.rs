//! JSON Lines: one object a line.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufRead, Read};

use pinfeed_core::BoxError;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::cell::Syntax;
use super::error::{MAX_ROW_BYTES, RowError, not_utf8, row_too_long, without_position};
use super::header::{locate, name_list};
use super::row::{Cells, RowSink, pack_cell};

pub fn read(mut text: impl BufRead, wanted: &[&str], mut sink: impl RowSink) -> Result<(), BoxError> {
    let (mut bytes, mut packed) = (Vec::new(), Vec::new());
    for line in 1.. {
        bytes.clear();
        match text.by_ref().take(MAX_ROW_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? {
            0 => break,
            len if len > MAX_ROW_BYTES => return Err(row_too_long(line)),
            _ => {}
        }
        // Files that were joined with `cat` have a byte-order mark at each seam.
        let json =
            str::from_utf8(&bytes).map_err(|_| not_utf8(line))?.trim_start_matches('\u{feff}').trim_end();
        if json.is_empty() {
            continue;
        }
        let object: Object<'_> = serde_json::from_str(json).map_err(|error| not_an_object(line, &error))?;
        packed.clear();
        for position in locate(wanted, &object.keys).map_err(|cause| format!("line {line}: {cause}"))? {
            pack_cell(&mut packed, position.map(|at| object.values[at].get()));
        }
        sink(Cells { packed: &packed, syntax: Syntax::Json }, line).map_err(|error| match error {
            RowError::Missing(_) => {
                format!("{}; its keys are {}", error.at_line(line), name_list(&object.keys))
            }
            error => error.at_line(line),
        })?;
    }
    Ok(())
}

fn not_an_object(line: u64, error: &serde_json::Error) -> String {
    let cause = if error.is_eof() { "it is cut short".into() } else { without_position(error) };
    format!("line {line}, column {}: {cause}; JSON Lines has one whole object on each line", error.column())
}

/// The top level of an object, with repeated keys kept and the values not parsed.
#[derive(Default)]
struct Object<'a> {
    keys: Vec<Cow<'a, str>>,
    values: Vec<&'a RawValue>,
}

/// On its own, `Cow` would always copy.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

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

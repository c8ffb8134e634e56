//! Taking columns of text out of one line of JSON, without building the rest.

use std::borrow::Cow;
use std::fmt;

use pinfeed_core::BoxError;
use pinfeed_files::identify_impostor;
use pinfeed_files::json_line::{Key, ONE_LIST, without_non_finite, without_position};
use serde::de::{DeserializeOwned, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::lines::first_line;

/// Why a file that starts with `head` is not JSON Lines.
pub fn check_start(head: &[u8]) -> Option<&'static str> {
    let (line, _) = first_line(head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start());
    match line.trim_ascii_end() {
        [] => None,
        [b'[', ..] => Some(ONE_LIST),
        b"{" => Some(
            "its objects take several lines each, and JSON Lines has one on each; convert it with `jq -c .`",
        ),
        _ => identify_impostor(head),
    }
}

pub fn parse<T: DeserializeOwned>(line: &str) -> Result<T, BoxError> {
    or_as_python_wrote(line, |line| serde_json::from_str(line).map_err(explain))
}

pub fn texts<const N: usize>(line: &str, columns: &[String; N]) -> Result<[String; N], BoxError> {
    or_as_python_wrote(line, |line| texts_of_json(line, columns))
}

/// Only a line that fails is searched for `NaN`, so that the others cost no more.
fn or_as_python_wrote<T>(line: &str, read: impl Fn(&str) -> Result<T, BoxError>) -> Result<T, BoxError> {
    read(line).or_else(|error| read(&without_non_finite(line).ok_or(error)?))
}

/// A name that no key has exactly may differ in letter case.
fn texts_of_json<const N: usize>(line: &str, columns: &[String; N]) -> Result<[String; N], BoxError> {
    let mut json = serde_json::Deserializer::from_str(line);
    let Object { mut found, others } = json.deserialize_map(Wanted(columns)).map_err(explain)?;
    json.end().map_err(explain)?;
    for (column, found) in columns.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
        let mut alike = others.iter().filter(|(key, _)| key.eq_ignore_ascii_case(column));
        let (Some((_, value)), None) = (alike.next(), alike.next()) else {
            let keys = Vec::from_iter(others.iter().map(|(key, _)| key).take(24));
            return Err(format!("it has no column {column:?}, only {keys:?}").into());
        };
        *found = Some(serde_json::from_str(value.get()).map_err(|_| not_text(column))?);
    }
    Ok(found.map(Option::unwrap_or_default))
}

fn not_text(column: &str) -> String {
    format!("the column {column:?} does not hold text")
}

fn explain(error: serde_json::Error) -> BoxError {
    // It may quote a whole document.
    let cause = String::from_iter(without_position(&error).chars().take(200));
    match error.classify() {
        serde_json::error::Category::Eof => {
            "it is cut short; JSON Lines has one whole object on each line".into()
        }
        serde_json::error::Category::Data => cause.into(),
        _ => format!("it is not JSON at byte {}: {cause}", error.column()).into(),
    }
}

struct Wanted<'a, const N: usize>(&'a [String; N]);

struct Object<'de, const N: usize> {
    found: [Option<String>; N],
    others: Vec<(Cow<'de, str>, &'de RawValue)>,
}

impl<'de, const N: usize> Visitor<'de> for Wanted<'_, N> {
    type Value = Object<'de, N>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut object = Object { found: [const { None }; N], others: Vec::new() };
        while let Some(Key(key)) = map.next_key()? {
            let Some(place) = self.0.iter().position(|column| *column == key) else {
                object.others.push((key, map.next_value()?));
                continue;
            };
            let serde_json::Value::String(text) = map.next_value()? else {
                return Err(A::Error::custom(not_text(&key)));
            };
            if object.found[place].replace(text).is_some() {
                return Err(A::Error::custom(format!("it has the column {key:?} twice")));
            }
        }
        Ok(object)
    }
}

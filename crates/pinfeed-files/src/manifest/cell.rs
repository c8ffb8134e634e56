//! One cell, as whatever type the user's field asks for.

use std::borrow::Cow;

use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{Deserializer, IgnoredAny, IntoDeserializer, Visitor};

use super::error::RowError;
use crate::json_line::without_position;
use crate::notation::{is_gap_marker, parse_bool, parse_float, parse_integer, split_list, with_decimal};
use crate::quoting::excerpt;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// A cell of a CSV or TSV file, whose type only the field knows. It has the file's decimal mark, if that was given.
    Text(Option<char>),
    /// One item of a list in such a cell. It is never split again, so a recursive type cannot recurse forever.
    Item(Option<char>),
    /// A JSON value, known to be well formed.
    Json,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    raw: &'a str,
    syntax: Syntax,
}

/// It lends nothing from its text, so it also serves an item of a list that was just unescaped.
type JsonDeserializer<'a> = serde_json::Deserializer<serde_json::de::IoRead<&'a [u8]>>;

impl<'a> Cell<'a> {
    pub fn new(raw: &'a str, syntax: Syntax) -> Self {
        Self { raw, syntax }
    }

    pub fn is_blank(self) -> bool {
        self.raw.is_empty() || self.syntax == Syntax::Json && matches!(self.raw, "null" | "\"\"")
    }

    /// A single value as text. The JSON values `3` and `"3"` give the same.
    pub fn text(self) -> Result<Cow<'a, str>, RowError> {
        match (self.syntax, self.raw.as_bytes()) {
            (Syntax::Json, b"null") => Err(RowError::Invalid("the value is null".into())),
            (Syntax::Json, [b'[' | b'{', ..]) => {
                Err(RowError::Invalid(format!("{} is not a single value", excerpt(self.raw))))
            }
            (Syntax::Json, [b'"', inside @ .., b'"']) if inside.contains(&b'\\') => {
                self.with_json(|json| serde::Deserialize::deserialize(json))
            }
            (Syntax::Json, [b'"', .., b'"']) => Ok(self.raw[1..self.raw.len() - 1].into()),
            _ => Ok(self.raw.into()),
        }
    }

    pub fn parse<T>(self, parse: fn(&str) -> Result<T, String>) -> Result<T, RowError> {
        match self.syntax {
            Syntax::Text(decimal) | Syntax::Item(decimal) => with_decimal(self.raw.trim(), decimal, parse),
            Syntax::Json => parse(self.text()?.trim()),
        }
        .map_err(RowError::Invalid)
    }

    fn is_json(self) -> bool {
        self.syntax == Syntax::Json || serde_json::from_str::<IgnoredAny>(self.raw).is_ok()
    }

    fn is_json_container(self) -> bool {
        self.raw.starts_with(['[', '{']) && self.is_json()
    }

    fn with_json<T>(
        self,
        read: impl FnOnce(&mut JsonDeserializer<'a>) -> serde_json::Result<T>,
    ) -> Result<T, RowError> {
        read(&mut JsonDeserializer::from_reader(self.raw.as_bytes()))
            .map_err(|error| RowError::Invalid(without_position(&error)))
    }
}

macro_rules! deserialize_integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
            self.deserialize_i128(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Cell<'_> {
    type Error = RowError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        if self.is_json() {
            self.with_json(|json| json.deserialize_any(visitor))
        } else {
            visitor.visit_str(self.raw)
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_bool(self.parse(parse_bool)?)
    }

    /// The visitor checks the range of its own type.
    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        let number = self.parse(parse_integer)?;
        match (u64::try_from(number), i64::try_from(number)) {
            (Ok(number), _) => visitor.visit_u64(number),
            (_, Ok(number)) => visitor.visit_i64(number),
            _ => visitor.visit_i128(number),
        }
    }

    deserialize_integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_f32(self.parse(parse_float)?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_f64(self.parse(parse_float)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_str(&self.text()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        if self.is_blank() {
            return visitor.visit_none();
        }
        // "NA" may be a real label, so it is never taken for a gap. Where it does not parse, say how to write one.
        visitor.visit_some(self).map_err(|error| match error {
            _ if is_gap_marker(self.raw) => {
                RowError::Invalid(format!("{error}; leave a missing value's cell empty"))
            }
            error => error,
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, RowError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, RowError> {
        if self.is_json_container() {
            return self.with_json(|json| json.deserialize_seq(visitor));
        }
        let syntax = match self.syntax {
            Syntax::Text(decimal) => Syntax::Item(decimal),
            Syntax::Json => Syntax::Item(None),
            Syntax::Item(_) => {
                return Err(RowError::Invalid("a list of lists must be written as JSON".into()));
            }
        };
        let text = self.text()?;
        let items = split_list(&text).into_iter().map(|item| Cell::new(item, syntax));
        SeqDeserializer::new(items).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        if self.is_json_container() {
            return self.with_json(|json| json.deserialize_enum(name, variants, visitor));
        }
        let text = self.text()?;
        let mut alike = variants.iter().filter(|variant| variant.eq_ignore_ascii_case(&text));
        let variant = match (alike.next(), alike.next()) {
            (Some(only), None) => only,
            _ => &*text,
        };
        visitor.visit_enum(StrDeserializer::new(variant))
    }

    serde::forward_to_deserialize_any! { bytes byte_buf unit unit_struct map struct identifier ignored_any }
}

impl IntoDeserializer<'_, RowError> for Cell<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

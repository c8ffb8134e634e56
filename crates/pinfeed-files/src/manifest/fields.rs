//! What a row's type asks for, found by letting it try to deserialize itself.

use std::hash::{DefaultHasher, Hash, Hasher};

use pinfeed_core::{Error, Result};
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, Visitor};

use super::error::RowError;

/// The names of `Row`'s fields, after serde's renames and with its aliases.
pub fn field_names<Row: DeserializeOwned>() -> Result<&'static [&'static str]> {
    let names = Probe::of::<Row>("").names;
    if names.is_empty() {
        let name = std::any::type_name::<Row>();
        let cause =
            format!("a manifest's row must be a struct with named fields, none flattened; `{name}` is not");
        return Err(Error::argument(cause));
    }
    Ok(names)
}

/// Those of the `names` whose field has no column, under that name or an alias.
pub fn without_column<'a, Row: DeserializeOwned>(names: &[&'a str], is_found: &[bool]) -> Vec<&'a str> {
    let fields = || {
        names.iter().zip(is_found).map(|(&name, &is_found)| (name, Probe::of::<Row>(name).field, is_found))
    };
    let found = Vec::from_iter(fields().filter(|&(.., is_found)| is_found).map(|(_, field, _)| field));
    fields().filter(|(_, field, _)| !found.contains(field)).map(|(name, ..)| name).collect()
}

/// Offers a struct one key and no value.
struct Probe<'a> {
    key: &'a str,
    names: &'static [&'static str],
    /// The same for all the names of one field.
    field: u64,
}

impl<'a> Probe<'a> {
    fn of<Row: DeserializeOwned>(key: &'a str) -> Self {
        let mut probe = Self { key, names: &[], field: 0 };
        let _ = Row::deserialize(&mut probe);
        probe
    }
}

const DONE: RowError = RowError::Invalid(String::new());

impl<'de> Deserializer<'de> for &mut Probe<'_> {
    type Error = RowError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, RowError> {
        Err(DONE)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.names = names;
        visitor.visit_map(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> MapAccess<'de> for Probe<'_> {
    type Error = RowError;

    /// serde's derive turns a key into a private enum that has a variant for each field.
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, RowError> {
        let mut hasher = DefaultHasher::new();
        std::mem::discriminant(&seed.deserialize(StrDeserializer::<RowError>::new(self.key))?)
            .hash(&mut hasher);
        self.field = hasher.finish();
        Err(DONE)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, _: V) -> Result<V::Value, RowError> {
        Err(DONE)
    }
}

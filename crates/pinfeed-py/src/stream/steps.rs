//! A stream and its steps, as Python holds them.

use std::path::PathBuf;

use pinfeed::{Error, Lanes, Mixture, PackedRow, Packing};
use pyo3::prelude::*;

use super::item::Item;
use super::sources::{self, Parts, Paths};
use crate::error::Result;
use crate::order::when_empty_named;
use crate::table::Syntax;

#[pyclass(frozen)]
pub struct Tokenizer(pinfeed::Tokenizer);

#[pymethods]
impl Tokenizer {
    #[new]
    fn open(py: Python<'_>, path: PathBuf, add_special_tokens: bool) -> Result<Self> {
        Ok(Self(py.detach(|| pinfeed::Tokenizer::open(path))?.add_special_tokens(add_special_tokens)))
    }

    fn with_eos(&self, id: u32) -> Self {
        Self(self.0.clone().eos(id))
    }

    fn id_of(&self, token: &str) -> Option<u32> {
        self.0.id_of(token)
    }

    fn vocabulary_size(&self) -> usize {
        self.0.vocabulary_size()
    }

    fn encode(&self, py: Python<'_>, text: &str) -> Result<Vec<u32>> {
        Ok(py.detach(|| self.0.encode(text))?.tokens().into())
    }
}

#[derive(Clone)]
pub enum Flow {
    Items(Lanes<Item>),
    Rows(Lanes<PackedRow>),
}

#[pyclass(frozen)]
pub struct Stream(pub Flow);

impl From<Lanes<Item>> for Stream {
    fn from(items: Lanes<Item>) -> Self {
        Self(Flow::Items(items))
    }
}

impl Stream {
    fn items(&self) -> Result<Lanes<Item>> {
        match &self.0 {
            Flow::Items(items) => Ok(items.clone()),
            Flow::Rows(_) => Err(Error::argument(
                "after `pack` a stream can only be shuffled, repeated or mixed with other packed ones",
            )
            .into()),
        }
    }
}

#[pymethods]
impl Stream {
    #[staticmethod]
    fn text(
        py: Python<'_>,
        paths: Paths,
        split: Option<String>,
        unit: &str,
        columns: Vec<String>,
        syntax: Syntax,
    ) -> Result<Self> {
        Ok(py.detach(|| sources::text(paths, split, unit, &columns, syntax))?.into())
    }

    #[staticmethod]
    fn table(
        py: Python<'_>,
        path: PathBuf,
        split: Option<String>,
        columns: Option<Vec<String>>,
    ) -> Result<Option<Self>> {
        Ok(py.detach(|| sources::table(path, split, columns))?.map(Into::into))
    }

    #[staticmethod]
    fn shards(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(py.detach(|| sources::shards(path))?.into())
    }

    #[staticmethod]
    fn dataset(len: usize, get: Py<PyAny>) -> Self {
        sources::dataset(len, get).into()
    }

    #[staticmethod]
    fn parts(names: Vec<String>, read: Py<PyAny>, fingerprint: u64) -> Self {
        Lanes::new(Parts { names, read, fingerprint }).into()
    }

    #[staticmethod]
    fn mix(sources: Vec<(String, f64, PyRef<'_, Self>)>, when_empty: &str, by_tokens: bool) -> Result<Self> {
        let when_empty = when_empty_named(when_empty)?;
        let (mut items, mut rows, mut packed) = (Mixture::new(when_empty), Mixture::new(when_empty), 0);
        for (name, weight, source) in &sources {
            match source.0.clone() {
                Flow::Rows(lanes) => (rows, packed) = (rows.with(name, *weight, lanes), packed + 1),
                Flow::Items(lanes) if by_tokens => {
                    items = items.with(
                        name,
                        *weight,
                        lanes.try_map(|item, _| item.into_document().map(Item::Document)),
                    );
                }
                Flow::Items(lanes) => items = items.with(name, *weight, lanes),
            }
        }
        if by_tokens {
            items =
                items.by_size(|item| if let Item::Document(document) = item { document.len() } else { 1 });
            rows = rows.by_size(|row| row.tokens().len());
        }
        match packed {
            0 => Ok(items.lanes().into()),
            _ if packed == sources.len() => Ok(Self(Flow::Rows(rows.lanes()))),
            _ => Err(Error::argument("some of the mixture's streams are packed, and some are not").into()),
        }
    }

    fn map(&self, function: Py<PyAny>) -> Result<Self> {
        let map =
            move |item: Item, ctx: &mut _| item.call(&function, ctx, |made| Ok(Item::Object(made.unbind())));
        Ok(self.items()?.try_map(map).into())
    }

    /// `function` gives whether to keep an item, and the item.
    fn filter(&self, function: Py<PyAny>) -> Result<Self> {
        let keep = move |item: Item, ctx: &mut _| {
            item.call(&function, ctx, |made| {
                made.extract().map(|(keep, item)| bool::then_some(keep, Item::Object(item)))
            })
        };
        Ok(self.items()?.try_filter_map(keep).into())
    }

    fn flat_map(&self, function: Py<PyAny>) -> Result<Self> {
        let list = |made: Bound<'_, PyAny>| -> PyResult<Vec<_>> {
            made.try_iter()?.map(|item| Ok(Item::Object(item?.unbind()))).collect()
        };
        Ok(self.items()?.try_flat_map(move |item, ctx| item.call(&function, ctx, list)).into())
    }

    fn shuffle(&self, items: usize) -> Self {
        Self(match self.0.clone() {
            Flow::Items(lanes) => Flow::Items(lanes.shuffle(items)),
            Flow::Rows(lanes) => Flow::Rows(lanes.shuffle(items)),
        })
    }

    fn repeat(&self) -> Self {
        Self(match self.0.clone() {
            Flow::Items(lanes) => Flow::Items(lanes.repeat()),
            Flow::Rows(lanes) => Flow::Rows(lanes.repeat()),
        })
    }

    fn tokenize(&self, tokenizer: &Tokenizer) -> Result<Self> {
        let documents = tokenizer.0.encode_each(self.items()?, |tokenizer, item| {
            Ok(match item.into_texts()? {
                (text, None) => tokenizer.encode(&text)?,
                (prompt, Some(answer)) => tokenizer.encode_pair(&prompt, &answer)?,
            })
        });
        Ok(documents.map(|document, _| Item::Document(document)).into())
    }

    fn pack(&self, len: usize, best_fit: bool, padding: i64, truncate: bool) -> Result<Self> {
        let packing = if best_fit { Packing::best_fit(len) } else { Packing::concatenated(len) };
        let documents = self.items()?.try_map(|item, _| item.into_document());
        Ok(Self(Flow::Rows(documents.pack(packing.padding(padding).truncate(truncate)))))
    }
}

//! Where a stream's items come from.

use std::path::PathBuf;
use std::sync::Arc;

use pinfeed::{
    BoxError, Corpus, Error, Lanes, Part, PartReader, Positions, StreamSource, Table, TarRecord, try_from_fn,
};
use pyo3::prelude::*;

use super::item::Item;
use crate::interpreter::attach;
use crate::table::Syntax;

#[derive(FromPyObject)]
pub enum Paths {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

pub fn text(
    paths: Paths,
    split: Option<String>,
    unit: &str,
    columns: &[String],
    syntax: Syntax,
) -> pinfeed::Result<Lanes<Item>> {
    let corpus = match paths {
        Paths::One(path) => Corpus::open(path)?,
        Paths::Several(paths) => Corpus::from_paths(paths)?,
    };
    let corpus = split.into_iter().fold(corpus.csv_options(syntax.options()), Corpus::split);
    let texts = match (unit, columns) {
        ("row", [column]) => corpus.texts(column),
        ("row", [first, second]) => {
            return Ok(corpus.pairs(first, second)?.map(|(a, b), _| Item::Pair(a, b)));
        }
        ("line", _) => corpus.lines(),
        ("file", _) => corpus.files(),
        _ => Err(Error::argument("`unit` is \"row\", \"line\" or \"file\", and `column` is one name or two")),
    };
    Ok(texts?.map(|text, _| Item::Text(text)))
}

/// `None` unless it is a table.
pub fn table(
    path: PathBuf,
    split: Option<String>,
    columns: Option<Vec<String>>,
) -> pinfeed::Result<Option<Lanes<Item>>> {
    if !Corpus::open(&path)?.is_table() {
        return Ok(None);
    }
    let options = columns.into_iter().fold(Table::options(), |options, columns| options.columns(columns));
    let table = split.into_iter().fold(options, |options, split| options.split(split)).open(path)?;
    let names: Arc<[String]> = table.columns().into();
    Ok(Some(table.lanes()?.map(move |row, _| Item::Row(row, names.clone()))))
}

pub fn shards(path: PathBuf) -> pinfeed::Result<Lanes<Item>> {
    Ok(TarRecord::lanes(path)?.map(|record, _| Item::Record(record)))
}

pub fn dataset(len: usize, get: Py<PyAny>) -> Lanes<Item> {
    Lanes::from_dataset(try_from_fn(len, move |index| attach(|py| get.call1(py, (index,))).map(Item::Object)))
}

/// `read` gives an iterator over the part with a number.
pub struct Parts {
    pub names: Vec<String>,
    pub read: Py<PyAny>,
    pub fingerprint: u64,
}

impl StreamSource for Parts {
    type Item = Item;

    fn parts(&self) -> Vec<Part> {
        vec![Part::sequential(1); self.names.len()]
    }

    fn open(&self, part: usize, _: Positions) -> Result<PartReader<Item>, BoxError> {
        let items = attach(|py| Ok(self.read.bind(py).call1((part,))?.try_iter()?.unbind()))?;
        Ok(Box::new((0..).map_while(move |position| {
            let item = attach(|py| Ok(items.bind(py).clone().next().transpose()?.map(Bound::unbind)));
            Some(item.transpose()?.map(|item| (position, Ok(Item::Object(item)))))
        })))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.fingerprint)
    }

    fn name(&self, part: usize, position: u64) -> Option<String> {
        Some(format!("{}[{position}]", self.names[part]))
    }
}

//! The rows of many files, as one data set.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Error, Result};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::TableRow;
use crate::part::{Part, ends_of, locate};

/// The rows of Parquet, Arrow or MDS files, on a disk or behind a URL, with random access.
///
/// A folder may be laid out as on the Hugging Face Hub, or as `save_to_disk` leaves it. Opening reads each file's
/// description, and no data.
///
/// ```no_run
/// # use pinfeed_core::Dataset;
/// # use pinfeed_table::Table;
/// let reviews = Table::options().split("train").columns(["text", "label"]).open("imdb/plain_text")?;
/// let row = reviews.load(0)?;
/// println!("{}: {}", reviews.classes("label")[row.int("label")? as usize], row.text("text")?);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Table {
    pub(crate) parts: Arc<[Box<dyn Part>]>,
    /// For each part, the index after its last row.
    ends: Arc<[usize]>,
    pub(crate) names: Arc<[String]>,
    /// For each part, the places of the chosen columns among its own.
    pub(crate) places: Arc<[Vec<usize>]>,
}

impl Table {
    pub(crate) fn new(path: &Path, parts: Vec<Box<dyn Part>>, names: Option<&[String]>) -> Result<Self> {
        let names: Arc<[String]> =
            names.or(parts.first().map(|part| part.columns())).unwrap_or_default().into();
        let ends =
            ends_of(parts.iter().map(|part| part.rows() as i64)).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { places: places_in(&parts, &names)?, parts: parts.into(), ends: ends.into(), names })
    }

    /// The same rows with other columns, of all that the files have.
    pub fn with_columns(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let names: Arc<[String]> = names.into_iter().map(|name| name.as_ref().into()).collect();
        Ok(Self { places: places_in(&self.parts, &names)?, names, ..self.clone() })
    }

    /// The names of the chosen columns.
    pub fn columns(&self) -> &[String] {
        &self.names
    }

    /// The names that Hugging Face's metadata gives to the numbers in a column. It is empty where there are none.
    pub fn classes(&self, column: &str) -> Vec<String> {
        self.parts.first().and_then(|part| classes_in(&**part, column)).unwrap_or_default()
    }
}

fn classes_in(part: &dyn Part, column: &str) -> Option<Vec<String>> {
    let described: Value = serde_json::from_str(part.features()?).ok()?;
    let column = &part.columns()[place_of(part, column)?];
    serde_json::from_value(described["info"]["features"][column]["names"].clone()).ok()
}

/// A name that no column has exactly may differ in letter case.
fn place_of(part: &dyn Part, name: &str) -> Option<usize> {
    let columns = part.columns();
    let alike = Vec::from_iter((0..columns.len()).filter(|&place| columns[place].eq_ignore_ascii_case(name)));
    columns.iter().position(|column| column == name).or((alike.len() == 1).then(|| alike[0]))
}

fn places_in(parts: &[Box<dyn Part>], names: &[String]) -> Result<Arc<[Vec<usize>]>> {
    let place_in = |part: &dyn Part, name: &String| {
        let (first, failed) = (&*parts[0], |cause: String| part.file().error(cause));
        let place = place_of(part, name)
            .ok_or_else(|| failed(format!("it has no column {name:?}, only {:?}", part.columns())))?;
        part.check(place).map_err(|cause| failed(format!("the column {name:?}: {cause}")))?;
        let classes = (part.features() != first.features())
            .then(|| classes_in(part, name).zip(classes_in(first, name)));
        if classes.flatten().is_some_and(|(own, others)| own != others) {
            return Err(failed(format!(
                "its classes of {name:?} are not those of {}",
                first.file().path().display()
            )));
        }
        Ok(place)
    };
    parts.iter().map(|part| names.iter().map(|name| place_in(&**part, name)).collect()).collect()
}

impl Dataset for Table {
    type Item = TableRow;

    fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn get(&self, index: usize) -> Result<TableRow, BoxError> {
        check_index(index, self.len())?;
        let (part, row) = locate(&self.ends, index);
        Ok(TableRow { names: self.names.clone(), cells: self.parts[part].read(row, &self.places[part])? })
    }

    /// The file, and the row in it from 0.
    fn name(&self, index: usize) -> Option<String> {
        let (part, row) = locate(&self.ends, index);
        Some(format!("{}[{row}]", self.parts.get(part)?.file().path().display()))
    }

    fn will_need(&self, indices: &[usize]) {
        for (part, row) in
            indices.iter().filter(|&&index| index < self.len()).map(|&index| locate(&self.ends, index))
        {
            self.parts[part].will_need(row, &self.places[part]);
        }
    }

    /// One for each row group, record batch or MDS shard.
    fn blocks(&self) -> Vec<Range<usize>> {
        let parts = self.parts.iter().zip(&*self.ends);
        let ends =
            parts.flat_map(|(part, end)| part.group_ends().iter().map(move |row| end - part.rows() + row));
        let blocks = ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end));
        blocks.filter(|block| !block.is_empty()).collect()
    }

    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        let sizes = self.parts.iter().flat_map(|part| [part.rows() as u64, part.file().len()]);
        sizes.for_each(|size| hasher.update(&size.to_le_bytes()));
        Some(hasher.digest())
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (files, len) = (self.parts.len(), self.len());
        f.debug_struct("Table")
            .field("files", &files)
            .field("len", &len)
            .field("columns", &self.names)
            .finish()
    }
}

//! Pictures and their labels in Parquet, Arrow or MDS files.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::open_each;
use pinfeed_table::{Cell, Table, TableRow};

use crate::Image;

/// Pictures in one column of a [`Table`], with their labels in another.
///
/// A label is a whole number, or else text, whose distinct values are numbered in sorted order.
///
/// ```no_run
/// # use pinfeed_table::Table;
/// # use pinfeed_vision::ImageTable;
/// let table = Table::options().split("train").open("hf://datasets/uoft-cs/cifar10/plain_text")?;
/// let train = ImageTable::new(&table, "img", "label")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ImageTable {
    /// The pictures' column, and the labels'.
    table: Table,
    classes: Arc<[String]>,
    has_text_labels: bool,
}

impl ImageTable {
    /// Opens a table with the columns `image` and `label`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&Table::options().columns(["image", "label"]).open(path)?, "image", "label")
    }

    /// Takes two columns of the table's files. If the labels are text, all are read now.
    pub fn new(table: &Table, image_column: &str, label_column: &str) -> Result<Self> {
        let (labels, table) =
            (table.with_columns([label_column])?, table.with_columns([image_column, label_column])?);
        let first = labels.iter().find(|row| !row.as_ref().is_ok_and(|row| row.cells() == [Cell::Null]));
        let has_text_labels = first.transpose()?.is_some_and(|row| matches!(row.cells(), [Cell::Text(_)]));
        let classes = if has_text_labels { distinct_texts(&labels)? } else { table.classes(label_column) };
        Ok(Self { table, classes: classes.into(), has_text_labels })
    }

    /// The names of the labels, if the files give any. A label is an index into them.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each sample's label. This reads no picture, unless the format keeps a row's columns together.
    pub fn labels(&self) -> Result<Vec<i64>> {
        let labels = self.table.with_columns([&self.table.columns()[1]])?;
        labels.iter().map(|row| self.label_of(&row?)).collect()
    }

    fn label_of(&self, row: &TableRow) -> Result<i64> {
        let column = &self.table.columns()[1];
        if !self.has_text_labels {
            return row.int(column);
        }
        let name = row.text(column)?;
        Ok(self.classes.partition_point(|class| class.as_str() < name) as i64)
    }
}

/// Those in a table's one column, sorted.
fn distinct_texts(table: &Table) -> Result<Vec<String>> {
    let of_block = |block: &Range<usize>| {
        let mut texts = BTreeSet::new();
        for index in block.clone() {
            if let [Cell::Text(text)] = table.load(index)?.cells() {
                texts.insert(text.clone());
            }
        }
        Ok(texts)
    };
    let blocks = open_each(table.name(0).unwrap_or_default().as_ref(), &table.blocks(), of_block)?;
    Ok(BTreeSet::from_iter(blocks.into_iter().flatten()).into_iter().collect())
}

impl Dataset for ImageTable {
    type Item = (Image, i64);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let (row, column) = (self.table.get(index)?, &self.table.columns()[0]);
        if *row.get(column)? == Cell::Null {
            return Err(format!("the column {column:?} holds no picture, or only the path of one").into());
        }
        Ok((Image::from_bytes(row.bytes(column)?)?, self.label_of(&row)?))
    }

    forward!(len, name, will_need, blocks, fingerprint => |this| this.table);
}

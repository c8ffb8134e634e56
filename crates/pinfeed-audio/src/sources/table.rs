//! Sounds in Parquet, Arrow or MDS files.

use std::path::Path;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_table::{Cell, Table, TableRow};

use super::durations::milliseconds;
use crate::Sound;

/// Sounds in one column of a [`Table`], each with its row for the other columns.
///
/// The column holds the files' bytes, by themselves or as Hugging Face's `struct{bytes, path}`.
///
/// ```no_run
/// # use pinfeed_audio::SoundTable;
/// # use pinfeed_core::Dataset;
/// # use pinfeed_table::Table;
/// let table = Table::options().columns(["audio", "text"]).open("librispeech/train")?;
/// let (sound, row) = SoundTable::new(&table, "audio")?.load(0)?;
/// println!("{:?} in {:?}", row.text("text")?, sound.duration());
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SoundTable {
    table: Table,
    /// The sounds' column alone.
    sounds: Table,
}

impl SoundTable {
    /// Opens a table whose sounds are in the column `audio`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&Table::options().open(path)?, "audio")
    }

    /// Takes the sounds from `column` of the table's files. The rows have the table's columns, and that one.
    pub fn new(table: &Table, column: &str) -> Result<Self> {
        let others = table.columns().iter().map(String::as_str).filter(|&other| other != column);
        Ok(Self { table: table.with_columns(others.chain([column]))?, sounds: table.with_columns([column])? })
    }

    /// The table, for its [`classes`](Table::classes), or to read other columns without the sounds.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// See [`SoundFiles::durations_ms`](crate::SoundFiles::durations_ms). This reads the whole column of sounds,
    /// so prefer a column of durations where there is one.
    pub fn durations_ms(&self) -> Result<Vec<usize>> {
        milliseconds(self.name(0), &self.sounds.blocks(), |index| {
            Ok(self.sound_in(&self.sounds.get(index)?)?.duration())
        })
    }

    fn sound_in(&self, row: &TableRow) -> Result<Sound, BoxError> {
        let column = &self.sounds.columns()[0];
        match row.get(column)? {
            Cell::Null => {
                Err(format!("the column {column:?} holds no sound, or only the path of one").into())
            }
            _ => Ok(Sound::from_bytes(row.bytes(column)?)?),
        }
    }
}

impl Dataset for SoundTable {
    type Item = (Sound, TableRow);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let row = self.table.get(index)?;
        Ok((self.sound_in(&row)?, row))
    }

    forward!(len, name, will_need, blocks, fingerprint => |this| this.table);
}

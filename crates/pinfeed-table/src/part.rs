//! What each format's files have in common.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use pinfeed_core::BoxError;
use pinfeed_io::Blob;

use crate::Cell;

/// The outer error ends the reading, and the inner one is a single row's.
pub type Rows = Box<dyn Iterator<Item = Result<Result<Vec<Cell>, BoxError>, BoxError>> + Send>;

/// One file of a table.
pub trait Part: Send + Sync {
    fn file(&self) -> &Blob;

    fn columns(&self) -> &[String];

    /// For each run of rows that is stored together, the row after its last.
    fn group_ends(&self) -> &[usize];

    /// Hugging Face's description of the columns, in JSON.
    fn features(&self) -> Option<&str> {
        None
    }

    /// Refuses a column that cannot be read, or is past a limit.
    fn check(&self, column: usize) -> Result<(), BoxError>;

    fn read(&self, row: usize, columns: &[usize]) -> Result<Vec<Cell>, BoxError>;

    /// Some of its rows in sequence, if there is a better way than to `read` each.
    fn read_on(&self, _rows: Range<usize>, _columns: &[usize]) -> Result<Option<Rows>, BoxError> {
        Ok(None)
    }

    fn will_need(&self, row: usize, columns: &[usize]);

    fn rows(&self) -> usize {
        self.group_ends().last().copied().unwrap_or(0)
    }
}

/// These rows of the part `number`, in sequence.
pub fn rows_of(
    parts: Arc<[Box<dyn Part>]>,
    number: usize,
    rows: Range<usize>,
    columns: Vec<usize>,
) -> Result<Rows, BoxError> {
    let in_sequence = parts[number].read_on(rows.clone(), &columns)?;
    Ok(in_sequence
        .unwrap_or_else(|| Box::new(rows.map(move |row| parts[number].read(row, &columns).map(Ok)))))
}

/// Which of the runs that end at `ends` holds `row`, and the row's place in it.
pub fn locate(ends: &[usize], row: usize) -> (usize, usize) {
    let run = ends.partition_point(|&end| end <= row);
    (run, row - run.checked_sub(1).map_or(0, |before| ends[before]))
}

/// Where each of these runs ends.
pub fn ends_of(lens: impl IntoIterator<Item = i64>) -> Result<Vec<usize>, BoxError> {
    let mut end = 0_usize;
    let add = |len| {
        end = end.checked_add(usize::try_from(len).ok()?)?;
        Some(end)
    };
    Ok(lens
        .into_iter()
        .map(add)
        .collect::<Option<_>>()
        .ok_or("the file is damaged: it gives an impossible number of rows")?)
}

/// The readers panic on some damage, which is the file's fault and not the program's.
pub fn without_panic<T>(read: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("the file is damaged in a way that made its reader panic".into()))
}

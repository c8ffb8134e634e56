//! A table as the source of a stream.

use pinfeed_core::internal::{hash_values, marked_with_columns};
use pinfeed_core::{BoxError, Lanes, Part, PartReader, Positions, Result, StreamSource};
use pinfeed_files::open_each;

use crate::part::rows_of;
use crate::{Table, TableRow};

/// Rows that are worth a seek. It is fixed, so that batches do not depend on how the rows are stored.
const GRAIN: u64 = 1 << 14;

impl Table {
    /// Its rows as a stream. Parquet is then decoded a page at a time, whatever the size of its row groups.
    pub fn lanes(&self) -> Result<Lanes<TableRow>> {
        let first = self.parts.first().map_or("".as_ref(), |part| part.file().path());
        let hashes = open_each(first, &self.parts, |part| Ok(part.file().sample_hash()?.0))?;
        let lanes = Lanes::new(InSequence { table: self.clone(), hash: hash_values(hashes) });
        Ok(marked_with_columns(lanes, &self.names))
    }
}

struct InSequence {
    table: Table,
    hash: u64,
}

impl StreamSource for InSequence {
    type Item = TableRow;

    fn parts(&self) -> Vec<Part> {
        self.table.parts.iter().map(|part| Part::seekable(part.rows() as u64)).collect()
    }

    fn open(&self, part: usize, positions: Positions) -> Result<PartReader<TableRow>, BoxError> {
        let (Table { parts, places, names, .. }, range) = (self.table.clone(), positions.range());
        let (file, rows) = (parts[part].file().clone(), range.start as usize..range.end as usize);
        let rows = rows_of(parts, part, rows, places[part].clone()).map_err(|cause| file.error(cause))?;
        Ok(Box::new(range.zip(rows).map(move |(position, row)| {
            let cells = row.map_err(|cause| file.error(cause))?;
            Ok((position, cells.map(|cells| TableRow { names: names.clone(), cells })))
        })))
    }

    fn name(&self, part: usize, position: u64) -> Option<String> {
        Some(format!("{}[{position}]", self.table.parts[part].file().path().display()))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.hash)
    }

    fn grain(&self) -> u64 {
        GRAIN
    }
}

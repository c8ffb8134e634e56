//! A run of a Parquet file's rows, decoded a page at a time.

use std::ops::Range;

use arrow_array::RecordBatch;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::{ChunkReader, Length};
use pinfeed_core::BoxError;
use pinfeed_io::{Blob, Onward};

use crate::arrow::cell_of;
use crate::part::{Rows, locate, without_panic};

/// The rows that are decoded at once. Few, as each may be a large document.
const BATCH_ROWS: usize = 32;

/// `ends` are those of the row groups.
pub fn read_on(
    file: &Blob,
    metadata: &ArrowReaderMetadata,
    ends: &[usize],
    rows: Range<usize>,
    columns: &[usize],
) -> Result<Rows, BoxError> {
    let ((first, skipped), (last, _)) = (locate(ends, rows.start), locate(ends, rows.end - 1));
    let mut batches =
        ParquetRecordBatchReaderBuilder::new_with_metadata(Pages(file.unmapped()), metadata.clone())
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied()))
            .with_row_groups((first..=last).collect())
            .with_offset(skipped)
            .with_limit(rows.len())
            .with_batch_size(BATCH_ROWS)
            .build()?;
    // A batch has each column once, in the file's order.
    let mut stored = columns.to_vec();
    stored.sort_unstable();
    stored.dedup();
    let places = Vec::from_iter(columns.iter().map(|column| stored.partition_point(|other| other < column)));
    let (mut batch, mut row) = (None::<RecordBatch>, 0);
    Ok(Box::new(rows.map(move |_| {
        let batch = match batch.take().filter(|batch| row < batch.num_rows()) {
            Some(current) => batch.insert(current),
            None => {
                let next =
                    without_panic(|| Ok(batches.next().transpose()?))?.filter(|next| next.num_rows() > 0);
                row = 0;
                batch.insert(next.ok_or("the file is damaged: a row group has fewer rows than it says")?)
            }
        };
        row += 1;
        Ok(without_panic(|| places.iter().map(|&place| cell_of(batch.column(place), row - 1)).collect()))
    })))
}

struct Pages(Blob);

impl Length for Pages {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for Pages {
    type T = Onward;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Onward> {
        Ok(self.0.onward(start..start))
    }

    fn get_bytes(&self, start: u64, len: usize) -> parquet::errors::Result<Bytes> {
        Ok(Bytes::from_owner(self.0.read_unnamed(start..start.saturating_add(len as u64))?))
    }
}

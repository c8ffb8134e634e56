//! Many workers writing the rows of one slot at once.

use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};

use super::layout::{BatchLayout, Division};
use super::{ColumnLayout, Slot};
use crate::sample::HostValues;
use crate::{BoxError, Scratch};

/// A column larger than this will have left the cache before anything reads it.
const CACHED_BYTES: usize = 8 << 20;

/// A slot that is being filled.
pub(crate) struct OpenSlot<S> {
    /// Acquired for `layout.columns`.
    slot: S,
    layout: BatchLayout,
    /// Set while a row has a writer, which makes that writer the only one.
    writing: Box<[AtomicBool]>,
}

impl<S: Slot> OpenSlot<S> {
    pub fn acquire(
        layout: BatchLayout,
        acquire: impl FnOnce(&[ColumnLayout]) -> Result<S, BoxError>,
    ) -> Result<Self, BoxError> {
        let writing = (0..layout.rows).map(|_| AtomicBool::new(false)).collect();
        Ok(Self { slot: acquire(&layout.columns)?, layout, writing })
    }

    pub fn layout(&self) -> &BatchLayout {
        &self.layout
    }

    /// The writer of `row`. Panics if it has one already.
    #[inline]
    pub fn row<'a>(
        &'a self,
        row: usize,
        staging: &'a mut Staging,
        scratch: &'a mut Scratch,
    ) -> RowWriter<'a> {
        let writing = &self.writing[row];
        assert!(!writing.swap(true, Ordering::Acquire), "row {row} has two writers");
        staging.host_values.clear();
        RowWriter { slot: &self.slot, layout: &self.layout, writing, row, next_column: 0, staging, scratch }
    }

    /// Closes the gaps that the `skipped` rows, in rising order, leave in stacked columns.
    pub fn finish(self, skipped: &[usize]) -> (S, BatchLayout) {
        let Self { slot, mut layout, .. } = self;
        let Some(&first_gap) = skipped.first() else { return (slot, layout) };
        let kept: Vec<usize> = (0..layout.rows).filter(|row| skipped.binary_search(row).is_err()).collect();
        for (number, (column, (_, step))) in layout.columns.iter_mut().zip(&layout.divisions).enumerate() {
            // SAFETY: the slot holds `staged_bytes` for this column, and is ours alone: no writer
            // outlives its borrow of `self`.
            let bytes =
                unsafe { slice::from_raw_parts_mut(slot.column(number).as_ptr(), column.staged_bytes) };
            for (to, from) in kept.iter().enumerate().skip(first_gap) {
                bytes.copy_within(from * step..(from + 1) * step, to * step);
            }
            (column.shape[0], column.staged_bytes) = (kept.len(), kept.len() * step);
        }
        layout.rows = kept.len();
        (slot, layout)
    }
}

/// What a worker collects while it writes one row.
#[derive(Default)]
pub(crate) struct Staging {
    /// A picture on its way to being converted.
    pixels: Vec<u8>,
    pub host_values: HostValues,
}

/// Writes one sample's row of each column, in the order in which the sample described them.
pub struct RowWriter<'a> {
    slot: &'a dyn Slot,
    layout: &'a BatchLayout,
    writing: &'a AtomicBool,
    row: usize,
    next_column: usize,
    staging: &'a mut Staging,
    scratch: &'a mut Scratch,
}

impl RowWriter<'_> {
    /// Has `write` set every byte of the next column's row, which is aligned for its elements.
    /// A picture's row is its interleaved u8 pixels.
    #[inline]
    pub fn column(
        &mut self,
        write: impl FnOnce(&mut [u8], &mut Scratch) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        let number = self.next_column;
        self.next_column += 1;
        let (column, span) = (&self.layout.columns[number], self.layout.span(number, self.row));
        assert!(span.end <= column.staged_bytes);
        // SAFETY: the slot holds `staged_bytes` for this column. The span belongs to our row, of which
        // we are the only writer, and `write` cannot keep the slice.
        let bytes = unsafe {
            slice::from_raw_parts_mut(self.slot.column(number).as_ptr().add(span.start), span.len())
        };

        match (&column.conversion, &self.layout.divisions[number]) {
            (Some(conversion), _) if !self.layout.ring_converts => {
                let pixels = &mut self.staging.pixels;
                pixels.resize(bytes.len() / column.dtype.size(), 0);
                write(pixels, self.scratch)?;
                conversion.apply(pixels, bytes, column.staged_bytes > CACHED_BYTES);
                Ok(())
            }
            (_, (Division::Padded { lengths, fill, .. }, step)) => {
                let (values, padding) = bytes.split_at_mut(lengths[self.row] * step);
                repeat(&fill[..column.dtype.size()], padding);
                write(values, self.scratch)
            }
            _ => write(bytes, self.scratch),
        }
    }

    /// Sets every byte of the next column's row to `byte`.
    pub(crate) fn fill(&mut self, byte: u8) {
        self.infallible(|bytes| bytes.fill(byte));
    }

    /// This row's length in the next column, which is padded.
    pub(crate) fn sequence_length(&self) -> usize {
        match &self.layout.divisions[self.next_column].0 {
            Division::Padded { lengths, .. } => lengths[self.row],
            _ => unreachable!("the column was described as padded"),
        }
    }

    /// Writes this row's part of the offsets of the ragged column just written.
    pub(crate) fn offsets(&mut self) {
        let (layout, row) = (self.layout, self.row);
        let Division::Ragged { offsets } = &layout.divisions[self.next_column - 1].0 else {
            unreachable!("the column was described as ragged");
        };
        let bounds = [offsets[row] as i64, offsets[row + 1] as i64];
        self.infallible(|bytes| bytes.copy_from_slice(bytemuck::cast_slice(&bounds[usize::from(row > 0)..])));
    }

    /// Keeps `value` on the host, for the batch.
    pub(crate) fn keep<T: Send + 'static>(&mut self, value: T) {
        self.staging.host_values.push(Box::new(value));
    }

    fn infallible(&mut self, write: impl FnOnce(&mut [u8])) {
        let written = self.column(|bytes, _| {
            write(bytes);
            Ok(())
        });
        written.expect("only the closure can fail");
    }
}

impl Drop for RowWriter<'_> {
    #[inline]
    fn drop(&mut self) {
        self.writing.store(false, Ordering::Release);
    }
}

/// Fills `bytes` with copies of `element`, doubling the part that is done.
fn repeat(element: &[u8], bytes: &mut [u8]) {
    let Some(first) = bytes.get_mut(..element.len()) else { return };
    first.copy_from_slice(element);
    let mut done = element.len();
    while done < bytes.len() {
        let more = done.min(bytes.len() - done);
        bytes.copy_within(..more, done);
        done += more;
    }
}

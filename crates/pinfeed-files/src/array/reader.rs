//! Reading the rows of a stored array.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pinfeed_core::Result;
use pinfeed_core::internal::{SharedBytes, StoredArray};
use xxhash_rust::xxh3::Xxh3;

use super::layout::{ByteOrder, Layout};
use super::stored::Stored;
use crate::storage::SliceSource;
use crate::{Blob, Bytes};

/// A stored array with at least one axis, read along the first.
#[derive(Clone)]
pub(crate) struct RowReader {
    pub blob: Blob,
    pub layout: Layout,
    /// Whether a row can be a view of the file.
    is_plain: bool,
    span: u64,
    row_bytes: usize,
    in_memory: Arc<InMemory>,
}

/// The array as plain rows in memory. Clones and sliding readers share it.
#[derive(Default)]
struct InMemory {
    /// If that is how the file is mapped or preloaded.
    as_opened: OnceLock<PlainRows>,
    /// Once a resident loader has asked for it.
    resident: OnceLock<PlainRows>,
}

struct PlainRows {
    source: SliceSource,
    stride: usize,
}

/// Values that are read from the disk are fetched in one piece if no more than this lies between them.
const MAX_GAPS: u64 = 1 << 20;

impl RowReader {
    pub fn new(Stored { blob, layout }: Stored) -> Result<Self, String> {
        if layout.shape.is_empty() {
            return Err("it is a single value, with no axis of samples".into());
        }
        let reader = Self::new_sharing(blob, layout, Arc::default());
        // A single row is often read once, and by one thread.
        if reader.len() > 1 && reader.is_plain && reader.span > 0 && reader.blob.as_slice().is_some() {
            let _ = reader
                .in_memory
                .as_opened
                .set(reader.as_stored().map_err(|error| error.reason().to_string())?);
        }
        Ok(reader)
    }

    fn new_sharing(blob: Blob, layout: Layout, in_memory: Arc<InMemory>) -> Self {
        let row_bytes = layout.shape[1..].iter().product::<usize>() * layout.dtype.size();
        Self {
            blob,
            is_plain: layout.has_plain_rows(),
            span: layout.row_span() as u64,
            row_bytes,
            layout,
            in_memory,
        }
    }

    /// The overlapping runs of `length` values in an array of one axis: a row for each place to start.
    pub fn sliding(&self, length: usize) -> Self {
        let (count, step) = (self.len().saturating_sub(length - 1), self.layout.strides[0]);
        let shape = vec![count, if count == 0 { 0 } else { length }];
        let layout = Layout { shape, strides: vec![step, step], ..self.layout.clone() };
        Self::new_sharing(self.blob.clone(), layout, self.in_memory.clone())
    }

    pub fn len(&self) -> usize {
        self.layout.shape[0]
    }

    /// The bytes that hold a row, and perhaps parts of other rows.
    #[inline]
    pub fn range(&self, row: usize) -> Range<u64> {
        // The strides of an array without values mean nothing, and were not checked.
        let start =
            self.layout.start + if self.span == 0 { 0 } else { (row * self.layout.strides[0]) as u64 };
        start..start + self.span
    }

    /// A row's values, in row-major order and this machine's byte order.
    #[inline]
    pub fn read(&self, row: usize) -> Result<Bytes> {
        let as_opened = || self.in_memory.as_opened.get().filter(|_| self.is_plain);
        if let Some(PlainRows { source, stride }) = self.in_memory.resident.get().or_else(as_opened) {
            return Ok(source.bytes().slice(row * stride..row * stride + self.row_bytes));
        }
        let range = self.range(row);
        if self.is_plain || range.is_empty() { self.blob.read(range) } else { self.gather(range) }
    }

    /// Whether rows are worth reading ahead.
    pub fn gains_from_hints(&self) -> bool {
        !self.is_scattered() && self.in_memory.resident.get().is_none()
    }

    /// The array as a resident loader takes it. Messages call it `name`.
    pub fn stored_array(&self, name: String) -> StoredArray {
        let (reader, &Layout { start, end, .. }) = (self.clone(), &self.layout);
        let load = move || {
            let resident = &reader.in_memory.resident;
            if resident.get().is_none() {
                let _ =
                    resident.set(if reader.is_compact() { reader.as_stored()? } else { reader.packed()? });
            }
            Ok(Arc::new(resident.wait().source.bytes().clone()) as SharedBytes)
        };
        let bytes = if self.is_compact() { end - start } else { (self.len() * self.row_bytes) as u64 };
        StoredArray { id: Arc::as_ptr(&self.in_memory).addr(), name, bytes, load: Arc::new(load) }
    }

    /// Whether its rows are plain and aligned alike, with so little between them that a device may as well take all.
    fn is_compact(&self) -> bool {
        let stride = self.layout.strides[0];
        // Windows overlap, and a copy of each would be many times the size of their series.
        let is_dense = stride > 0 && stride.saturating_sub(self.row_bytes) <= self.row_bytes / 8;
        self.is_plain && self.span > 0 && is_dense && stride.is_multiple_of(self.layout.dtype.size())
    }

    fn as_stored(&self) -> Result<PlainRows> {
        let bytes = self.blob.read(self.layout.start..self.layout.end)?;
        Ok(PlainRows { source: SliceSource::new(bytes), stride: self.layout.strides[0] })
    }

    /// A copy of the rows, end to end.
    fn packed(&self) -> Result<PlainRows> {
        let (&Layout { start, end, .. }, bytes) = (&self.layout, self.len() * self.row_bytes);
        let mut values = self.room_for(bytes)?;
        // The file is read in one piece, and not row by row.
        let layout = Layout { start: 0, end: end - start, ..self.layout.clone() };
        let whole = Self::new_sharing(self.blob.read(start..end)?.into(), layout, Arc::default());
        for row in 0..self.len().min(bytes) {
            values.extend_from_slice(&whole.read(row)?);
        }
        Ok(PlainRows { source: SliceSource::new(values.into()), stride: self.row_bytes })
    }

    fn room_for(&self, bytes: usize) -> Result<Vec<u8>> {
        let mut values = Vec::new();
        values
            .try_reserve_exact(bytes)
            .map_err(|_| self.blob.error(format!("no memory for {bytes} bytes of rows")))?;
        Ok(values)
    }

    /// Whether a row spreads so far that the way to it is through much of the file.
    fn is_scattered(&self) -> bool {
        self.span > (self.row_bytes as u64).saturating_add(MAX_GAPS)
    }

    fn gather(&self, range: Range<u64>) -> Result<Bytes> {
        let (Layout { shape, strides, .. }, size) = (&self.layout, self.layout.dtype.size());
        let mut values = self.room_for(self.row_bytes)?;
        if self.blob.as_slice().is_none() && self.is_scattered() {
            visit(&shape[1..], &strides[1..], 0, &mut |offset| {
                let start = range.start + offset as u64;
                self.blob.read(start..start + size as u64).map(|value| values.extend_from_slice(&value))
            })?;
        } else {
            let span = self.blob.read(range)?;
            visit(&shape[1..], &strides[1..], 0, &mut |offset| {
                values.extend(span[offset..offset + size].iter().copied());
                Ok(())
            })?;
        }
        if self.layout.order != ByteOrder::NATIVE {
            values.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        Ok(values.into())
    }

    /// Hashes the type, the shape and a few runs of values from the first to the last.
    pub fn hash(&self, hasher: &mut Xxh3) -> Option<()> {
        const RUNS: u64 = 16;
        const RUN_BYTES: u64 = 256;
        let Layout { dtype, shape, start, end, .. } = &self.layout;
        hasher.update(dtype.to_string().as_bytes());
        shape.iter().for_each(|&length| hasher.update(&(length as u64).to_le_bytes()));
        let run = RUN_BYTES.min(end - start);
        let step = (end - start - run).div_ceil(RUNS - 1);
        for number in 0..RUNS {
            let from = (start + number * step).min(end - run);
            hasher.update(&self.blob.read(from..from + run).ok()?);
        }
        Some(())
    }
}

/// Calls `each` with the offset of every value, in row-major order.
fn visit(
    shape: &[usize],
    strides: &[usize],
    offset: usize,
    each: &mut impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    match shape {
        [] => each(offset),
        [length] => (0..*length).try_for_each(|step| each(offset + step * strides[0])),
        [length, rest @ ..] => {
            (0..*length).try_for_each(|step| visit(rest, &strides[1..], offset + step * strides[0], each))
        }
    }
}

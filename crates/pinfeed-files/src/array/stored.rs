//! An array in its file, and the reading of its rows.

use std::ops::Range;

use pinfeed_core::Result;
use xxhash_rust::xxh3::Xxh3;

use super::layout::{ByteOrder, Layout};
use crate::{Blob, Bytes};

/// A run of a file's bytes: all of them, or one member of an archive.
#[derive(Clone)]
pub(crate) struct Region {
    pub blob: Blob,
    pub range: Range<u64>,
}

impl From<Blob> for Region {
    fn from(blob: Blob) -> Self {
        Self { range: 0..blob.len(), blob }
    }
}

impl Region {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The first `count` bytes, or all if there are fewer. The error is the cause alone.
    pub fn head(&self, count: u64) -> Result<Bytes, String> {
        let range = self.range.start..self.range.start + count.min(self.len());
        self.blob.read(range).map_err(|error| error.reason().to_string())
    }

    /// The `length` bytes from `offset` on, if the region has them.
    pub fn part(&self, offset: u64, length: u64) -> Option<Self> {
        let end = offset.checked_add(length).filter(|&end| end <= self.len())?;
        Some(Self { blob: self.blob.clone(), range: self.range.start + offset..self.range.start + end })
    }

    /// The array that `layout` describes, counting from the region's start.
    pub fn place(&self, layout: Layout) -> Result<Stored, String> {
        let mut layout = layout.within(self.len())?;
        layout.start += self.range.start;
        layout.end += self.range.start;
        Ok(Stored { blob: self.blob.clone(), layout })
    }
}

/// An array whose layout lies within its file.
#[derive(Clone)]
pub(crate) struct Stored {
    pub blob: Blob,
    pub layout: Layout,
}

/// A stored array with at least one axis, read along the first.
#[derive(Clone)]
pub(crate) struct Rows {
    pub blob: Blob,
    pub layout: Layout,
    /// Whether a row can be a view of the file.
    is_plain: bool,
    span: u64,
}

/// Values that are read from the disk are fetched in one piece if no more than this lies between them.
const MAX_GAPS: u64 = 1 << 20;

impl Rows {
    pub fn new(Stored { blob, layout }: Stored) -> Result<Self, String> {
        if layout.shape.is_empty() {
            return Err("it is a single value, with no axis of samples".into());
        }
        Ok(Self { blob, is_plain: layout.has_plain_rows(), span: layout.row_span() as u64, layout })
    }

    /// The overlapping runs of `length` values in an array of one axis: a row for each place to start.
    pub fn sliding(&self, length: usize) -> Self {
        let (count, step) = (self.len().saturating_sub(length - 1), self.layout.strides[0]);
        let shape = vec![count, if count == 0 { 0 } else { length }];
        let layout = Layout { shape, strides: vec![step, step], ..self.layout.clone() };
        Self::new(Stored { blob: self.blob.clone(), layout }).expect("it has two axes")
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
        let range = self.range(row);
        if self.is_plain || range.is_empty() { self.blob.read(range) } else { self.gather(range) }
    }

    /// Whether a row spreads so far that the way to it is through much of the file.
    pub fn is_scattered(&self) -> bool {
        self.span > (self.row_bytes() as u64).saturating_add(MAX_GAPS)
    }

    fn row_bytes(&self) -> usize {
        self.layout.shape[1..].iter().product::<usize>() * self.layout.dtype.size()
    }

    fn gather(&self, range: Range<u64>) -> Result<Bytes> {
        let (Layout { shape, strides, .. }, size) = (&self.layout, self.layout.dtype.size());
        let (bytes, mut values) = (self.row_bytes(), Vec::new());
        values
            .try_reserve_exact(bytes)
            .map_err(|_| self.blob.error(format!("no memory for a row of {bytes} bytes")))?;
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

//! Writing one sample's row of each column.

use std::any::Any;
use std::ptr::NonNull;
use std::{mem, slice};

use crate::cast::{Cast, Inexact};
use crate::layout::{BatchLayout, Division, Finish, Frame, SIZE_BYTES, Staging, repeat};
use crate::residence::StoredRow;
use crate::{BoxError, DType, Scratch};

/// A column larger than this will have left the cache before anything reads it.
const CACHED_BYTES: usize = 8 << 20;

/// The values of one sample that stay on the host, in order.
pub(crate) type HostValues = Vec<Box<dyn Any + Send>>;

/// One row of a slot, which is ours alone.
pub(super) struct RowTarget<'a> {
    layout: &'a BatchLayout,
    starts: &'a [NonNull<u8>],
    row: usize,
}

impl<'a> RowTarget<'a> {
    /// # Safety
    ///
    /// Each of `starts` points to the bytes of its column of `layout`. Nothing else uses `row` while this lives.
    #[inline]
    pub unsafe fn new(layout: &'a BatchLayout, starts: &'a [NonNull<u8>], row: usize) -> Self {
        Self { layout, starts, row }
    }

    #[inline]
    fn bytes(&mut self, number: usize) -> &mut [u8] {
        let column = &self.layout.columns[number];
        let span = column.span(self.row);
        assert!(span.start <= span.end && span.end <= column.staged.bytes());
        // SAFETY: the span lies in the column, and belongs to our row.
        unsafe { slice::from_raw_parts_mut(self.starts[number].as_ptr().add(span.start), span.len()) }
    }
}

/// Writes one sample's row of each column, in the order in which the sample described them.
pub struct RowWriter<'a> {
    target: RowTarget<'a>,
    next_column: usize,
    scratch: &'a mut Scratch,
    host_values: HostValues,
}

impl<'a> RowWriter<'a> {
    #[inline]
    pub(super) fn new(target: RowTarget<'a>, scratch: &'a mut Scratch) -> Self {
        Self { target, next_column: 0, scratch, host_values: Vec::new() }
    }

    #[inline]
    pub(super) fn into_host_values(self) -> HostValues {
        self.host_values
    }

    /// Has `write` set every byte of the next column's row, which is aligned for its elements.
    /// A picture's row is its interleaved u8 pixels.
    #[inline]
    pub(crate) fn column(
        &mut self,
        write: impl FnOnce(&mut [u8], &mut Scratch) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        self.framed_column(|bytes, frame, scratch| match frame {
            None => write(bytes, scratch),
            Some(frame) => frame.pad(bytes, |bytes| write(bytes, scratch)),
        })
    }

    /// As [`column`](Self::column). If `write` is given a frame, its bytes are padded planes, margins and all.
    #[inline]
    pub(crate) fn framed_column(
        &mut self,
        write: impl FnOnce(&mut [u8], Option<Frame<'_>>, &mut Scratch) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        let (number, layout, row) = (self.next_column, self.target.layout, self.target.row);
        self.next_column += 1;
        let (column, mut bytes) = (&layout.columns[number], self.target.bytes(number));
        let (mut written_frame, mut final_frame) = (None, None);
        if let Some(sides) = &column.sides {
            let (spec, size) = (&layout.description.columns[number], sides.each[row]);
            let fill = &sides.fill[..spec.dtype.size()];
            let frame =
                Frame { size, padded: sides.padded, pixel_bytes: fill.len() * spec.pixel_values(), fill };
            match (column.staged.staging(), spec.conversion) {
                (Staging::PaddedPixels { conversion, .. }, _) => {
                    bytes[..SIZE_BYTES].copy_from_slice(bytemuck::bytes_of(&size.map(|side| side as u64)));
                    bytes = &mut bytes[SIZE_BYTES..][..size[0] * size[1] * conversion.channels()];
                }
                (_, Some(conversion)) => {
                    written_frame = Some(Frame { pixel_bytes: conversion.channels(), fill: &[0], ..frame });
                    final_frame = Some(frame);
                }
                (_, None) => written_frame = Some(frame),
            }
        }
        let write_and_pad = |bytes: &mut [u8], scratch: &mut Scratch| {
            let Division::Padded { lengths, longest, fill } = &column.division else {
                return write(bytes, written_frame, scratch);
            };
            let (values, padding) = bytes.split_at_mut(bytes.len() / longest.max(&1) * lengths[row]);
            repeat(&fill[..layout.description.columns[number].dtype.size()], padding);
            write(values, written_frame, scratch)
        };
        let written_size = match column.finish {
            Finish::Nothing => return write_and_pad(bytes, self.scratch),
            Finish::Convert(_) => 1,
            Finish::Cast(cast) => cast.from.size(),
        };

        let len = bytes.len() / column.staged.layout.dtype().size() * written_size;
        let mut words = mem::take(&mut self.scratch.unconverted);
        let word_count = len.div_ceil(size_of::<u64>()).max(words.len());
        words.try_reserve(word_count - words.len())?;
        words.resize(word_count, 0);
        let written = &mut bytemuck::cast_slice_mut(&mut words)[..len];
        write_and_pad(written, self.scratch)?;
        match column.finish {
            Finish::Convert(conversion) => {
                conversion.apply(written, bytes, column.staged.bytes() > CACHED_BYTES);
                final_frame.inspect(|frame| frame.fill_margins(bytes));
            }
            Finish::Cast(cast) => {
                cast.apply(written, bytes).map_err(|value| too_wide(number, cast, value))?
            }
            Finish::Nothing => {}
        }
        self.scratch.unconverted = words;
        Ok(())
    }

    /// Whether the device makes the next column from its resident arrays.
    #[inline]
    pub(crate) fn is_gathered(&self) -> bool {
        let staging = self.target.layout.columns[self.next_column].staged.staging();
        matches!(staging, Staging::StoredRows | Staging::StoredWindows(_))
    }

    /// Writes the record of a row that the device gathers.
    #[inline]
    pub(crate) fn stored(&mut self, row: StoredRow<'_>) -> Result<(), BoxError> {
        let (number, layout) = (self.next_column, self.target.layout);
        self.column(|record, scratch| {
            let residence = scratch.residence.as_ref().ok_or("the loader is not resident")?;
            match row {
                StoredRow::Values { bytes, dtype, .. } => {
                    let (written, to) = (
                        layout.description.columns[number].dtype,
                        layout.columns[number].staged.layout.dtype(),
                    );
                    if written != to {
                        let checked = Cast { from: dtype, to }.check(bytes);
                        checked.map_err(|value| too_wide(number, Cast { from: written, to }, value))?;
                    }
                    record.copy_from_slice(&residence.row_record(bytes, dtype)?.to_ne_bytes());
                }
                StoredRow::Window(window) => {
                    record.copy_from_slice(bytemuck::bytes_of(&residence.window_record(&window)?))
                }
            }
            Ok(())
        })
    }

    /// Sets every byte of the next column's row to `byte`. A record of zeros stands for a row of zeros.
    pub(crate) fn fill(&mut self, byte: u8) -> Result<(), BoxError> {
        self.column(|bytes, _| {
            bytes.fill(byte);
            Ok(())
        })
    }

    /// Its place in the batch.
    pub(crate) fn number(&self) -> usize {
        self.target.row
    }

    /// This row's height and width in the next column, if that is padded along them alone.
    pub(crate) fn picture_size(&self) -> Option<[usize; 2]> {
        let column = &self.target.layout.columns[self.next_column];
        let sides = column.sides.as_ref().filter(|_| matches!(column.division, Division::Equal))?;
        Some(sides.each[self.target.row])
    }

    /// This row's length in the next column, which is padded.
    pub(crate) fn sequence_length(&self) -> usize {
        match &self.target.layout.columns[self.next_column].division {
            Division::Padded { lengths, .. } => lengths[self.target.row],
            _ => unreachable!("the column was described as padded"),
        }
    }

    /// Writes this row's part of the offsets of the ragged column just written.
    pub(crate) fn offsets(&mut self) -> Result<(), BoxError> {
        let RowTarget { layout, row, .. } = self.target;
        let Division::Ragged { offsets } = &layout.columns[self.next_column - 1].division else {
            unreachable!("the column was described as ragged");
        };
        let bounds = [offsets[row] as i64, offsets[row + 1] as i64];
        self.column(|bytes, _| {
            bytes.copy_from_slice(bytemuck::cast_slice(&bounds[usize::from(row > 0)..]));
            Ok(())
        })
    }

    /// Keeps `value` on the host, for the batch.
    pub(crate) fn keep<T: Send + 'static>(&mut self, value: T) {
        self.host_values.push(Box::new(value));
    }
}

/// The error for a value that the backend has no type for.
#[cold]
fn too_wide(number: usize, Cast { from, to }: Cast, Inexact { value, .. }: Inexact) -> String {
    let cure = if from == DType::U64 && to == DType::I64 { "to keep its bits" } else { "yourself" };
    format!(
        "field {number} holds the {from} {value}, which does not fit in {to}, this backend's type for it; \
         cast it with `as {to}` {cure}, or wrap it in `OnHost`"
    )
}

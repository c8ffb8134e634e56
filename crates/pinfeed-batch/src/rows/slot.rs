//! A slot while it is being filled.

use std::ptr::NonNull;
use std::slice;

use super::claims::{RowCells, Run, Writers};
use super::writer::{HostValues, RowTarget, RowWriter};
use crate::device::DeviceSlot;
use crate::host::Buffer;
use crate::layout::{BatchLayout, Description};
use crate::{BoxError, Scratch};

/// The memory of one batch.
pub(crate) enum SlotMemory {
    /// A buffer for each column, so that keeping one tensor does not keep the others.
    Host(Vec<Buffer>),
    Device(Box<dyn DeviceSlot>),
}

impl SlotMemory {
    fn columns(&mut self) -> Vec<&mut [u8]> {
        match self {
            Self::Host(buffers) => buffers.iter_mut().map(Buffer::bytes_mut).collect(),
            Self::Device(slot) => slot.columns(),
        }
    }
}

/// A slot that is being filled.
pub struct OpenSlot {
    /// Borrowed by `starts`, and so not touched until the slot is finished.
    memory: SlotMemory,
    /// Each points to as many bytes as its column of `layout` has.
    starts: Vec<NonNull<u8>>,
    layout: BatchLayout,
    /// Empty unless the samples have such values.
    host_rows: RowCells<HostValues>,
    writers: Writers,
}

// SAFETY: the pointers stand for a borrow of `memory`, which can be sent.
unsafe impl Send for OpenSlot {}
// SAFETY: a shared slot gives each row to one writer at a time, and reads none.
unsafe impl Sync for OpenSlot {}

pub(crate) struct FilledSlot {
    pub memory: SlotMemory,
    pub layout: BatchLayout,
    pub host_rows: Vec<HostValues>,
}

impl OpenSlot {
    pub(crate) fn new(mut memory: SlotMemory, layout: BatchLayout) -> Result<Self, BoxError> {
        let mut given = memory.columns().into_iter();
        let mut starts = Vec::with_capacity(layout.columns.len());
        for needed in layout.columns.iter().map(|column| column.staged.bytes()) {
            let bytes = given.next().filter(|bytes| bytes.len() >= needed);
            let bytes =
                bytes.ok_or_else(|| format!("the slot has no room for a column of {needed} bytes"))?;
            starts.push(NonNull::from(bytes).cast());
        }
        let rows = if layout.description.structure.host_values > 0 { layout.rows } else { 0 };
        let host_rows = RowCells::new((0..rows).map(|_| HostValues::new()))?;
        Ok(Self { memory, starts, layout, host_rows, writers: Writers::default() })
    }

    /// What all its samples fit.
    #[inline]
    pub fn description(&self) -> &Description {
        &self.layout.description
    }

    /// Has `write` write `row`, which `run` must hold.
    #[inline]
    pub fn write_row(
        &self,
        run: &mut Run,
        row: usize,
        scratch: &mut Scratch,
        write: impl FnOnce(&mut RowWriter<'_>) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        self.writers.admit(run, row);
        assert!(row < self.layout.rows);
        // SAFETY: `starts` belong to the layout. Only `run` can be admitted for this row, and it stays borrowed.
        let target = unsafe { RowTarget::new(&self.layout, &self.starts, row) };
        let mut writer = RowWriter::new(target, scratch);
        write(&mut writer)?;
        let host_values = writer.into_host_values();
        if !host_values.is_empty() {
            *self.host_rows.get(run, row) = host_values;
        }
        Ok(())
    }

    /// Closes the gaps that the `skipped` rows, in rising order, leave in stacked columns.
    pub(crate) fn finish(self, skipped: &[usize]) -> FilledSlot {
        let Self { memory, starts, mut layout, host_rows, .. } = self;
        let is_kept = |row: &usize| skipped.binary_search(row).is_err();
        if let Some(&first_gap) = skipped.first() {
            for (column, start) in layout.columns.iter_mut().zip(starts) {
                // SAFETY: see `starts`; and no writer outlives its borrow of `self`.
                let bytes = unsafe { slice::from_raw_parts_mut(start.as_ptr(), column.staged.bytes()) };
                for (to, from) in (first_gap..).zip((first_gap..layout.rows).filter(is_kept)) {
                    bytes.copy_within(column.span(from), column.span(to).start);
                }
                column.truncate(layout.rows - skipped.len());
            }
            layout.rows -= skipped.len();
        }
        let host_rows = host_rows.into_values().enumerate().filter(|(row, _)| is_kept(row));
        FilledSlot { memory, layout, host_rows: host_rows.map(|(_, values)| values).collect() }
    }
}

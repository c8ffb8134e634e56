//! The slots that workers fill, and where a batch's columns lie in them.

use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use pinfeed_core::internal::{ColumnLayout, Slot};

use crate::driver::{Context, PinnedMemory, Result};
use crate::fence::Fence;
use crate::kernel;
use crate::shelf::{Lease, Reusable};

/// Columns start on a multiple of this, as the device's own allocations do.
const ALIGNMENT: usize = 256;

/// Where one column lies, in a pinned slot and in a device slot alike.
#[derive(Clone, Copy)]
pub struct Place {
    pub values: usize,
    /// A conversion's table travels with its batch: it is 3 kB at most, and needs no cache.
    pub table: usize,
}

/// The place of each column, and the bytes that they take together, which are never 0.
pub fn arrange(columns: &[ColumnLayout]) -> (Vec<Place>, usize) {
    let mut end = 0;
    let mut reserve = |bytes: usize| {
        let start = end;
        end += bytes.next_multiple_of(ALIGNMENT);
        start
    };
    let place = |column: &ColumnLayout| Place {
        values: reserve(column.staged_bytes),
        table: reserve(kernel::needed_for(column).map_or(0, |_| kernel::MAX_TABLE_BYTES)),
    };
    let places = columns.iter().map(place).collect();
    (places, end.max(ALIGNMENT))
}

/// Page-locked memory for one batch. No copy is reading it while it is on its shelf or with the workers.
pub struct PinnedSlot {
    memory: PinnedMemory,
    /// Follows the latest copy out of the slot.
    pub copied: Fence,
}

impl PinnedSlot {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        Ok(Self { copied: Fence::new(context)?, memory: PinnedMemory::allocate(context, bytes)? })
    }
}

impl Reusable for PinnedSlot {
    fn capacity(&self) -> usize {
        self.memory.len
    }

    fn is_sound(&self) -> bool {
        !self.copied.is_broken()
    }
}

impl Drop for PinnedSlot {
    fn drop(&mut self) {
        let waited = self.copied.wait();
        let context = self.copied.event().context();
        // SAFETY: the last copy has finished. If that is not known, the memory is leaked.
        context.note(waited.and_then(|()| unsafe { self.memory.free(context) }));
    }
}

/// A pinned slot that holds one batch.
pub struct CudaSlot {
    pub(crate) pinned: Lease<PinnedSlot>,
    pub(crate) places: Vec<Place>,
    /// As `arrange` gave it with `places`, and at most the slot's capacity.
    pub(crate) bytes: usize,
}

impl CudaSlot {
    pub(crate) fn start(&self) -> NonNull<u8> {
        self.pinned.memory.start
    }

    /// Writes the table of each column that the kernel will convert.
    pub(crate) fn write_tables(&mut self, columns: &[ColumnLayout]) {
        // SAFETY: the slot holds `bytes` initialised bytes, which are ours alone until it is submitted.
        let batch = unsafe { slice::from_raw_parts_mut(self.start().as_ptr(), self.bytes) };
        for (column, place) in columns.iter().zip(&self.places) {
            if let Some(conversion) = kernel::needed_for(column) {
                let table = conversion.table();
                batch[place.table..][..table.len()].copy_from_slice(&table);
            }
        }
    }
}

// SAFETY: pinned memory is zeroed, aligned to a page and never moved, and `arrange` gives each column
// aligned bytes of its own. The transfer thread lets go of a slot only once its copy has finished.
unsafe impl Slot for CudaSlot {
    #[inline]
    fn column(&self, column: usize) -> NonNull<u8> {
        // SAFETY: a place is within the slot's memory, or at its end.
        unsafe { self.start().add(self.places[column].values) }
    }
}

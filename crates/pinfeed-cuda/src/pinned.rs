//! The slots that workers fill, and where a batch's columns lie in them.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use pinfeed_batch::internal::StagedColumn;

use crate::driver::{Context, PinnedMemory, Result};
use crate::fence::Fence;
use crate::kernel;
use crate::pool::Reusable;

/// Where one column lies, in a pinned slot and in a device slot alike.
pub struct Place {
    pub staged: Range<usize>,
    /// A conversion's table travels with its batch: it is 3 kB at most, and needs no cache.
    pub table: Range<usize>,
}

/// The place of each column, and the bytes that they take together, which are never 0.
pub fn arrange(columns: &[StagedColumn]) -> (Vec<Place>, usize) {
    let mut end = 0_usize;
    let mut reserve = |bytes: usize| {
        // Large copies are fastest from where the device's own allocations start. Small ones are not worth the gap.
        let start = end.next_multiple_of(if bytes < 1 << 16 { 16 } else { 256 });
        end = start + bytes;
        start..end
    };
    let table_bytes =
        |column| kernel::table_for(column).map_or(0, |table| table.channels() * 256 * table.output().size());
    let places = columns
        .iter()
        .map(|column| Place { staged: reserve(column.bytes()), table: reserve(table_bytes(column)) });
    (places.collect(), end.max(1))
}

/// Page-locked memory for one batch. No copy is reading it while it is in its pool or with the workers.
pub struct PinnedSlot {
    memory: PinnedMemory,
    /// Follows the latest copy out of the slot.
    pub copied: Fence,
}

impl PinnedSlot {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        Ok(Self { copied: Fence::new(context)?, memory: PinnedMemory::allocate(context, bytes)? })
    }

    /// Its bytes, which start on a page, and the fence that a copy of them must be put behind.
    pub fn parts(&mut self) -> (&mut [u8], &mut Fence) {
        // SAFETY: the memory is initialised and ours. The transfer thread keeps a slot until its copy has finished.
        (unsafe { slice::from_raw_parts_mut(self.memory.start.as_ptr(), self.memory.len) }, &mut self.copied)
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

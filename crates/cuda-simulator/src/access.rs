//! Allocating, copying and freeing, with the checks on every use of memory.

use std::alloc::{self, Layout};
use std::{mem, ptr, slice};

use crate::clock::Stamp;
use crate::interface::COPY_MILLISECONDS;
use crate::machine::{INVALID_VALUE, Machine, OUT_OF_MEMORY, Outcome};
use crate::memory::{Access, Allocation, Kind, PendingCopy, Use};

impl Machine {
    pub fn allocate(&mut self, kind: Kind, len: usize) -> Outcome<usize> {
        if len == 0 {
            return Err(self.misuse("an allocation of no bytes"));
        }
        let layout = Layout::from_size_align(len, 4096).map_err(|_| OUT_OF_MEMORY)?;
        // SAFETY: the layout is not empty.
        let start = ptr::NonNull::new(unsafe { alloc::alloc(layout) }).ok_or(OUT_OF_MEMORY)?;
        // SAFETY: it holds `len` bytes. They are not zeros, so that a byte left unwritten shows.
        unsafe { start.write_bytes(0xa5, len) };
        let start = start.as_ptr() as usize;
        self.memory.allocations.insert(start, Allocation { kind, layout, accesses: Vec::new() });
        let pinned = self.memory.count(|kind| kind == Kind::Pinned);
        self.findings.most_pinned = self.findings.most_pinned.max(pinned);
        Ok(start)
    }

    /// A real driver usually waits for the device here, but does not promise to. So this does not.
    pub fn free(&mut self, kind: Kind, start: usize) -> Outcome {
        self.may_block();
        self.disturb_capture();
        if self.memory.allocations.get(&start).is_none_or(|allocation| allocation.kind != kind) {
            return Err(self.misuse("a free of what is not such an allocation"));
        }
        let Allocation { layout, accesses, .. } =
            self.memory.allocations.remove(&start).ok_or(INVALID_VALUE)?;
        if !accesses.iter().all(|access| self.observed.follows(access.work)) {
            self.race("memory is freed while work on it may be queued");
        }
        self.memory.pending.retain(|copy| !(start..start + layout.size()).contains(&copy.source));
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(start as *mut u8, layout) };
        Ok(())
    }

    /// Checks and notes that `work` uses `len` bytes of the device's or of pinned memory.
    pub fn touch(&mut self, work: Stamp, kind: Use, start: usize, len: usize) -> Outcome {
        let (range, stream) = (start..start + len, &self.streams[work.stream]);
        let Some(allocation) = self.memory.holding(&range) else {
            return Err(self.misuse("a range is not within one allocation"));
        };
        let reachable = match allocation.kind {
            Kind::Pinned => true,
            Kind::Device(device) => device == stream.device,
            // libtorch's allocator reuses blocks with no regard for other streams.
            Kind::Framework(device) => device == stream.device && !stream.is_side,
        };
        if !reachable {
            return Err(self.misuse("a stream uses another device's memory, or a side stream a tensor"));
        }
        let races = allocation.accesses.iter().any(|earlier| {
            let overlaps = earlier.range.start < range.end && range.start < earlier.range.end;
            overlaps
                && (kind == Use::Write || earlier.kind == Use::Write)
                && !stream.clock.follows(earlier.work)
        });
        allocation.accesses.retain(|earlier| {
            let covered = range.start <= earlier.range.start && earlier.range.end <= range.end;
            !(covered
                && (kind == Use::Write || earlier.kind == Use::Read)
                && stream.clock.follows(earlier.work))
        });
        allocation.accesses.push(Access { range, kind, work });
        if races {
            self.race("two streams use the same bytes, and neither waits for the other");
        }
        Ok(())
    }

    /// Copies between any two kinds of memory. An address in no allocation is ordinary host memory.
    ///
    /// # Safety
    ///
    /// Ordinary memory must hold `len` bytes.
    pub unsafe fn copy(&mut self, stream: usize, target: usize, source: usize, len: usize) -> Outcome {
        let [target_kind, source_kind] =
            [target, source].map(|start| self.memory.holding(&(start..start + 1)).map(|found| found.kind));
        let from_pinned = source_kind == Some(Kind::Pinned);
        let work = self.enqueue(stream, if from_pinned { COPY_MILLISECONDS } else { 0.0 });
        source_kind.map_or(Ok(()), |_| self.touch(work, Use::Read, source, len))?;
        target_kind.map_or(Ok(()), |_| self.touch(work, Use::Write, target, len))?;
        // SAFETY: `touch` has checked the ranges in allocations, and the caller vouches for the others.
        let bytes = unsafe { slice::from_raw_parts(source as *const u8, len) }.to_vec();
        // SAFETY: as above.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), target as *mut u8, len) };
        if from_pinned {
            self.memory.pending.push(PendingCopy { source, bytes, work });
        } else if source_kind.is_none() || target_kind.is_none() {
            // A copy to or from pageable memory is not asynchronous, whatever its name.
            self.wait_for_stream(stream);
        }
        Ok(())
    }

    /// Forgets the copies that the host has now seen finish. Until now it had no right to change their sources.
    pub fn retire_copies(&mut self) {
        for copy in mem::take(&mut self.memory.pending) {
            if copy.source_has_changed() {
                self.race("the host writes pinned memory that a copy may still be reading");
            } else if !self.observed.follows(copy.work) {
                self.memory.pending.push(copy);
            }
        }
    }
}

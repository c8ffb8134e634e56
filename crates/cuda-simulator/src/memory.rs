//! Allocations, and the work that uses them.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ops::Range;
use std::slice;

use crate::clock::Stamp;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Pinned,
    /// From the driver, on this device.
    Device(usize),
    /// For the tensors of libtorch or candle, on this device.
    Framework(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
}

pub struct Access {
    pub range: Range<usize>,
    pub kind: Use,
    pub work: Stamp,
}

pub struct Allocation {
    pub kind: Kind,
    pub layout: Layout,
    /// Those that no later access has superseded.
    pub accesses: Vec<Access>,
}

/// A copy from pinned memory that the host has not seen finish. Its source must stay as it was.
pub struct PendingCopy {
    pub source: usize,
    pub bytes: Vec<u8>,
    pub work: Stamp,
}

impl PendingCopy {
    pub fn source_has_changed(&self) -> bool {
        // SAFETY: a pending copy is forgotten before its source is freed.
        self.bytes != unsafe { slice::from_raw_parts(self.source as *const u8, self.bytes.len()) }
    }
}

#[derive(Default)]
pub struct Memory {
    /// By address.
    pub allocations: BTreeMap<usize, Allocation>,
    pub pending: Vec<PendingCopy>,
}

impl Memory {
    pub fn count(&self, counts: impl Fn(Kind) -> bool) -> usize {
        self.allocations.values().filter(|allocation| counts(allocation.kind)).count()
    }

    pub fn holding(&mut self, range: &Range<usize>) -> Option<&mut Allocation> {
        let (start, allocation) = self.allocations.range_mut(..=range.start).next_back()?;
        (range.end <= start + allocation.layout.size()).then_some(allocation)
    }
}

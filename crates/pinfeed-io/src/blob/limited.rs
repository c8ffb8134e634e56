//! Mappings and open files, of which a process may have only so many.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::Mmap;

use crate::file::OpenFile;

/// A quarter of the 65,530 mappings that Linux allows a process by default. Further files are read instead.
const MAX_MAPPINGS: usize = 16_384;

/// The most files that stay open, well inside the tightest usual `ulimit -n`, 256.
const MAX_KEPT_OPEN: usize = 64;

static MAPPINGS: AtomicUsize = AtomicUsize::new(0);
static KEPT_OPEN: AtomicUsize = AtomicUsize::new(0);

pub struct Mapping(Mmap, #[allow(dead_code, reason = "it is only kept")] Counted);

impl Mapping {
    /// `None` past the limit, and on a file system that cannot map.
    pub fn new(file: &OpenFile) -> Option<Self> {
        // SAFETY: the mapping is only read. That nobody changes a file while it is open is a documented
        // condition of every source, as no program can enforce it.
        let map = unsafe { Mmap::map(&file.file) }.ok().filter(|map| map.len() as u64 == file.len)?;
        Some(Self(map, Counted::new(&MAPPINGS, MAX_MAPPINGS)?))
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// One of a limited number in the process, for as long as it lives.
pub struct Counted(&'static AtomicUsize);

impl Counted {
    /// The right to keep a file open.
    pub fn open_file() -> Option<Self> {
        Self::new(&KEPT_OPEN, MAX_KEPT_OPEN)
    }

    fn new(count: &'static AtomicUsize, most: usize) -> Option<Self> {
        count
            .fetch_update(Relaxed, Relaxed, |count| (count < most).then_some(count + 1))
            .ok()
            .map(|_| Self(count))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

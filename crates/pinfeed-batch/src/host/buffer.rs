//! Ordinary memory that is lent out as a tensor, and comes back when the tensor dies.
//!
//! Faulting in a fresh buffer takes many times longer than filling one that has been used.

use std::io;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use memmap2::{MmapMut, MmapRaw};
use parking_lot::Mutex;

/// Below this the allocator is quick enough, and a kept tensor should not hold whole pages.
const POOLED_BYTES: usize = 64 << 10;

/// The spare buffers of one ring.
#[derive(Default)]
pub(crate) struct BufferPool {
    /// By column, so that a small tensor is never lent a large one's buffer.
    spare: Mutex<Vec<Vec<MmapRaw>>>,
    /// The most spare buffers that a column keeps.
    keep: AtomicUsize,
    /// In buffers that are spare or in a slot. Those that the user holds are theirs.
    bytes: AtomicU64,
}

impl BufferPool {
    /// Sets how many batches are in flight. Beside those, a loop holds the current one and often the one before.
    pub fn set_depth(&self, depth: usize) {
        self.keep.store(depth.saturating_add(2), Ordering::Relaxed);
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    /// A buffer of `len` bytes. This never waits for one to come back.
    pub fn take(self: &Arc<Self>, column: usize, len: usize) -> io::Result<Buffer> {
        if len < POOLED_BYTES {
            let mut lines = vec![CacheLine([0; 64]); len.div_ceil(64)];
            let start = non_null(lines.as_mut_ptr().cast());
            self.bytes.fetch_add((lines.len() * size_of::<CacheLine>()) as u64, Ordering::Relaxed);
            return Ok(Buffer { start, len, owner: Owner::Heap { lines, counted_by: Arc::downgrade(self) } });
        }
        // The newest is the likeliest to be in the cache.
        let spare = self.spare.lock().get_mut(column).and_then(Vec::pop);
        let map = match spare {
            Some(map) if map.len() >= len => map,
            // Growing by half at least keeps reallocation rare where shapes vary.
            Some(map) => self.map(len.max(self.forget(map) / 2 * 3))?,
            None => self.map(len)?,
        };
        let start = non_null(map.as_mut_ptr());
        Ok(Buffer {
            start,
            len,
            owner: Owner::Pool { map: Some(map), pool: Arc::downgrade(self), column, is_lent: false },
        })
    }

    fn map(&self, len: usize) -> io::Result<MmapRaw> {
        let map = MmapMut::map_anon(len)?;
        // Huge pages spare a large batch most of its page faults. Without them the memory works all the same.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        self.bytes.fetch_add(len as u64, Ordering::Relaxed);
        Ok(map.into())
    }

    /// Frees `map`, and returns its size.
    fn forget(&self, map: MmapRaw) -> usize {
        self.bytes.fetch_sub(map.len() as u64, Ordering::Relaxed);
        map.len()
    }

    fn put_back(&self, column: usize, map: MmapRaw) {
        let mut spare = self.spare.lock();
        if spare.len() <= column {
            spare.resize_with(column + 1, Vec::new);
        }
        if spare[column].len() < self.keep.load(Ordering::Relaxed) {
            spare[column].push(map);
        } else {
            drop(spare);
            self.forget(map);
        }
    }
}

fn non_null(start: *mut u8) -> NonNull<u8> {
    NonNull::new(start).expect("an allocation's address is not null")
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

enum Owner {
    // Once it is lent, it is counted by none, as it never comes back.
    Heap { lines: Vec<CacheLine>, counted_by: Weak<BufferPool> },
    Pool { map: Option<MmapRaw>, pool: Weak<BufferPool>, column: usize, is_lent: bool },
}

/// The memory of one tensor, aligned to 64 bytes. It may outlive its loader.
pub(crate) struct Buffer {
    /// Points to `len` initialised bytes that `owner` keeps alive, and never touches.
    start: NonNull<u8>,
    len: usize,
    owner: Owner,
}

// SAFETY: a buffer owns its bytes, as a `Vec<u8>` does.
unsafe impl Send for Buffer {}
// SAFETY: safe code can only read through a shared buffer.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: see `start`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    /// The bytes, to change.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: see `start`; and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }

    /// Stops counting this buffer as the ring's, until it comes back.
    pub fn lend(&mut self, pool: &BufferPool) {
        self.stop_counting_heap();
        if let Owner::Pool { map: Some(map), is_lent, .. } = &mut self.owner {
            pool.bytes.fetch_sub(map.len() as u64, Ordering::Relaxed);
            *is_lent = true;
        }
    }

    fn stop_counting_heap(&mut self) {
        if let Owner::Heap { lines, counted_by } = &mut self.owner
            && let Some(pool) = std::mem::take(counted_by).upgrade()
        {
            pool.bytes.fetch_sub((lines.len() * size_of::<CacheLine>()) as u64, Ordering::Relaxed);
        }
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.stop_counting_heap();
        if let Owner::Pool { map, pool, column, is_lent } = &mut self.owner
            && let (Some(map), Some(pool)) = (map.take(), pool.upgrade())
        {
            if *is_lent {
                pool.bytes.fetch_add(map.len() as u64, Ordering::Relaxed);
            }
            pool.put_back(*column, map);
        }
    }
}

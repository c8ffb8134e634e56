//! A worker's memory for pixels on their way to a batch.

use std::sync::{Arc, LazyLock};
use std::{io, thread};

use crossbeam_queue::ArrayQueue;
use memmap2::MmapMut;

use crate::memory::{no_memory, with_memory};

/// What a buffer holds on to for good: a picture of about 420 pixels square.
const KEPT_BYTES: usize = 512 << 10;

/// The lengths of the mappings that workers share. With one length, each would come to hold the largest picture.
const POOLED_BYTES: [usize; 5] = [1 << 20, 2 << 20, 4 << 20, 8 << 20, 16 << 20];

/// What the idle mappings of one length may hold, unless there is only one. The more workers run at once, the
/// further their need swings.
static IDLE_BYTES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(0, |cores| cores.get() / 4).max(2) << 20);

/// A mapping too long for the pool is freed after this many small uses in a row.
const MAX_SMALL_USES: u32 = 8;

/// A loader's idle mappings, by length.
#[derive(Clone)]
pub struct BufferPool(Arc<[ArrayQueue<MmapMut>; POOLED_BYTES.len()]>);

impl Default for BufferPool {
    fn default() -> Self {
        Self(Arc::new(POOLED_BYTES.map(|len| ArrayQueue::new((*IDLE_BYTES / len).max(1)))))
    }
}

impl BufferPool {
    /// An empty buffer that borrows from this pool.
    pub fn buffer(&self) -> PixelBuffer {
        PixelBuffer { pool: self.clone(), small: Vec::new(), large: None, small_uses: 0 }
    }

    /// The shortest length that holds `len` bytes, and its idle mappings.
    fn fitting(&self, len: usize) -> Option<(usize, &ArrayQueue<MmapMut>)> {
        POOLED_BYTES.into_iter().zip(&*self.0).find(|&(pooled, _)| len <= pooled)
    }

    fn take(&self, len: usize) -> io::Result<MmapMut> {
        let map = |len| with_memory(len, || MmapMut::map_anon(len))?.map_err(|cause| no_memory(len, cause));
        match self.fitting(len) {
            Some((len, idle)) => idle.pop().map_or_else(|| map(len), Ok),
            None => map(len),
        }
    }

    fn put_back(&self, mapping: MmapMut) {
        if let Some((_, idle)) = self.fitting(mapping.len()) {
            drop(idle.push(mapping));
        }
    }
}

/// Bytes that are reused from sample to sample, but do not stay large for one rare large picture.
pub struct PixelBuffer {
    pool: BufferPool,
    small: Vec<u8>,
    /// Mapped, since the allocator would keep a freed block in this thread's arena.
    large: Option<MmapMut>,
    small_uses: u32,
}

impl PixelBuffer {
    /// `len` bytes. Taking the same length again gives the same bytes, and any other gives leftovers.
    #[inline]
    pub fn take(&mut self, len: usize) -> io::Result<&mut [u8]> {
        if len > KEPT_BYTES {
            return self.take_large(len);
        }
        if let Some(large) = &self.large {
            self.small_uses += 1;
            if self.small_uses > MAX_SMALL_USES || self.pool.fitting(large.len()).is_some() {
                self.release();
            }
        }
        if len > self.small.len() {
            // Room for any later picture, of which only the part that is used becomes memory.
            self.small
                .try_reserve_exact(KEPT_BYTES - self.small.len())
                .map_err(|cause| no_memory(KEPT_BYTES, cause))?;
            self.small.resize(len, 0);
        }
        Ok(&mut self.small[..len])
    }

    fn take_large(&mut self, len: usize) -> io::Result<&mut [u8]> {
        self.small_uses = 0;
        if self.large.as_ref().is_none_or(|large| large.len() < len) {
            // First, so that the old and the new are never held together.
            self.release();
            self.large = Some(self.pool.take(len)?);
        }
        Ok(&mut self.large.as_mut().expect("it was just taken")[..len])
    }

    #[cold]
    fn release(&mut self) {
        if let Some(large) = self.large.take() {
            self.pool.put_back(large);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_picture_leaves_its_memory_to_the_next_of_any_worker() {
        let pool = BufferPool::default();
        let (mut one, mut other) = (pool.buffer(), pool.buffer());
        one.take(5 * KEPT_BYTES).unwrap()[9] = 1;
        one.take(100).unwrap();
        assert_eq!(other.take(7 * KEPT_BYTES).unwrap()[9], 1);
    }

    #[test]
    fn one_large_picture_is_not_paid_for_ever() {
        let mut buffer = BufferPool::default().buffer();
        buffer.take(40 * KEPT_BYTES).unwrap()[9] = 1;
        for _ in 0..MAX_SMALL_USES {
            buffer.take(100).unwrap()[9] = 2;
        }
        assert_eq!((buffer.take(2 * KEPT_BYTES).unwrap()[9], buffer.take(100).unwrap()[9]), (1, 2));
        for _ in 0..MAX_SMALL_USES {
            buffer.take(KEPT_BYTES).unwrap();
        }
        assert!(buffer.large.is_none() && buffer.small.capacity() == KEPT_BYTES);
        assert!(buffer.pool.0.iter().all(ArrayQueue::is_empty));
    }
}

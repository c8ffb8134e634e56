//! Read buffers that each thread uses again, so that a sample costs no large allocation or page fault.

use std::cell::RefCell;
use std::io;
use std::sync::LazyLock;

use crossbeam_queue::ArrayQueue;

/// What a thread keeps at most. A buffer that would pass either limit is freed.
const KEPT_BYTES: usize = 4 << 20;
const KEPT_BUFFERS: usize = 4;

/// A longer buffer leaves its thread at the next read within this, or every thread would come to hold one as
/// long as the largest file.
const ORDINARY_BYTES: usize = 256 << 10;

/// Where such buffers wait for any thread's next long read.
static LONG: LazyLock<ArrayQueue<Vec<u8>>> = LazyLock::new(|| ArrayQueue::new(8));

thread_local! {
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// A buffer that goes to the spares of whichever thread drops it.
pub struct Recycled(Vec<u8>);

impl Recycled {
    /// A buffer of `len` bytes or more, whose contents are left over from earlier reads.
    pub fn at_least(len: usize) -> io::Result<Self> {
        let is_long = |len: usize| len > ORDINARY_BYTES;
        let own = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if !is_long(len) {
                spare.extract_if(.., |buffer| is_long(buffer.len())).for_each(|long| drop(LONG.push(long)));
            }
            spare.pop_if(|buffer| is_long(buffer.len()) == is_long(len))
        });
        match own.ok().flatten().or_else(|| is_long(len).then(|| LONG.pop())?) {
            Some(buffer) if buffer.len() >= len => Ok(Self(buffer)),
            _ => zeroed(len).map(Self),
        }
    }
}

/// `len` zeros, or an error where `vec!` would abort.
pub fn zeroed(len: usize) -> io::Result<Vec<u8>> {
    bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| io::Error::new(io::ErrorKind::OutOfMemory, format!("no memory for {len} bytes")))
}

impl AsRef<[u8]> for Recycled {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl AsMut<[u8]> for Recycled {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        // A thread that is ending has no spares any more, and the buffer is simply freed.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let kept: usize = spare.iter().map(Vec::len).sum();
            if spare.len() < KEPT_BUFFERS && kept + self.0.len() <= KEPT_BYTES {
                spare.push(std::mem::take(&mut self.0));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_buffer_serves_the_next_read() {
        Recycled::at_least(1000).unwrap().as_mut()[0] = 7;
        assert_eq!(Recycled::at_least(500).unwrap().as_ref()[0], 7);
    }

    #[test]
    fn a_thread_does_not_keep_a_long_buffer_for_short_reads() {
        drop(Recycled::at_least(1 << 20).unwrap());
        drop(Recycled::at_least(1000).unwrap());
        SPARE.with_borrow(|spare| assert!(spare.iter().map(Vec::len).eq([1000])));
    }

    #[test]
    fn a_thread_keeps_a_bounded_amount() {
        for len in [100, 3 << 20, 5 << 20] {
            drop((0..20).map(|_| Recycled::at_least(len).unwrap()).collect::<Vec<_>>());
            SPARE.with_borrow(|spare| {
                assert!(spare.len() <= KEPT_BUFFERS);
                assert!(spare.iter().map(Vec::len).sum::<usize>() <= KEPT_BYTES);
            });
        }
    }
}

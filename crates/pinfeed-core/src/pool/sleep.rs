//! Putting workers to sleep and waking them, with no lock.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::runtime::{AtomicU64, fence, thread};

pub(super) struct Sleepers {
    /// A bit for each worker, set while it sleeps. Only a change of state writes here.
    asleep: Box<[AtomicU64]>,
    threads: Box<[OnceLock<thread::Thread>]>,
}

impl Sleepers {
    pub fn new(workers: usize) -> Self {
        Self {
            asleep: (0..workers.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            threads: (0..workers).map(|_| OnceLock::new()).collect(),
        }
    }

    /// Sleeps on the thread of the worker `number` until it is woken, unless it `is_needed` already.
    pub fn sleep(&self, number: usize, is_needed: impl FnOnce() -> bool) {
        self.threads[number].get_or_init(thread::current);
        let (word, bit) = (&self.asleep[number / 64], 1 << (number % 64));
        word.fetch_or(bit, SeqCst);
        // With the fence in `announce`: either this sees the news, or the announcer sees the bit.
        fence(SeqCst);
        if is_needed() {
            word.fetch_and(!bit, SeqCst);
        }
        while word.load(SeqCst) & bit != 0 {
            thread::park();
        }
    }

    #[inline]
    pub fn any(&self) -> bool {
        self.asleep.iter().any(|word| word.load(Relaxed) != 0)
    }

    /// Wakes up to `count` workers for news that has just been stored, which none can then sleep through.
    pub fn announce(&self, count: usize) {
        fence(SeqCst);
        self.wake(count);
    }

    /// Wakes up to `count` workers, lowest first, so that a light load keeps to the same few.
    pub fn wake(&self, mut count: usize) {
        for (place, word) in self.asleep.iter().enumerate() {
            let mut asleep = word.load(Relaxed);
            while asleep != 0 && count > 0 {
                let lowest = asleep.trailing_zeros();
                asleep = word.fetch_and(!(1 << lowest), SeqCst);
                if asleep & 1 << lowest != 0 {
                    self.threads[place * 64 + lowest as usize]
                        .get()
                        .into_iter()
                        .for_each(|thread| thread.unpark());
                    (asleep, count) = (asleep & !(1 << lowest), count - 1);
                }
            }
        }
    }
}

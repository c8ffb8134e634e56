//! Parts of a file that are decoded whole, and kept within one budget for the process.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::fetcher::{BLOCK_BYTES, Fetcher};
use crate::options::settings;

/// The most that one block may take once it is decoded.
pub const MAX_BLOCK_BYTES: u64 = 4 << 30;

/// What a block counts for at least, so that the list of them is bounded too.
const LEAST_BYTES: u64 = 1024;

/// The blocks that are held, oldest first. Under a shuffle no other is a better one to evict.
static HELD: Mutex<VecDeque<Weak<dyn Evict>>> = Mutex::new(VecDeque::new());

/// Refuses `what`, if it says that it takes more than [`MAX_BLOCK_BYTES`].
pub fn check_block_size(what: &str, bytes: u64) -> Result<(), String> {
    if bytes <= MAX_BLOCK_BYTES {
        return Ok(());
    }
    Err(format!("{what} takes {} MiB or more, and the limit is 4 GiB; write smaller ones", bytes >> 20))
}

/// A value that is made when it is needed, and again if it has been evicted.
pub struct Block<T>(Arc<Slot<T>>);

struct Slot<T> {
    value: Mutex<Option<(Arc<T>, Charge)>>,
    was_made: AtomicBool,
}

struct Charge(u64);

impl Drop for Charge {
    fn drop(&mut self) {
        BLOCK_BYTES.fetch_sub(self.0, Relaxed);
    }
}

trait Evict: Send + Sync {
    /// Fails while another thread is at it.
    fn evict(&self) -> bool;
}

impl<T: Send + Sync> Evict for Slot<T> {
    fn evict(&self) -> bool {
        self.value.try_lock().map(|mut value| value.take()).is_some()
    }
}

impl<T> Default for Block<T> {
    fn default() -> Self {
        Self(Arc::new(Slot { value: Mutex::new(None), was_made: AtomicBool::new(false) }))
    }
}

impl<T: Send + Sync + 'static> Block<T> {
    /// Whether it is in memory, or being made.
    pub fn is_held(&self) -> bool {
        self.0.value.try_lock().is_none_or(|value| value.is_some())
    }

    /// `make` gives the bytes that the value holds too. Other threads that need the block wait for it.
    pub fn get<E>(&self, make: impl FnOnce() -> Result<(T, u64), E>) -> Result<Arc<T>, E> {
        let mut slot = self.0.value.lock();
        if let Some((value, _)) = &*slot {
            return Ok(value.clone());
        }
        let (value, bytes) = make()?;
        let (value, charge) = (Arc::new(value), Charge(bytes.max(LEAST_BYTES)));
        let is_again = self.0.was_made.swap(true, Relaxed);
        if let Some(fetcher) = Fetcher::here() {
            fetcher.cost().blocks.fetch_add(1, Relaxed);
            fetcher.cost().blocks_again.fetch_add(is_again.into(), Relaxed);
        }
        BLOCK_BYTES.fetch_add(charge.0, Relaxed);
        *slot = Some((value.clone(), charge));
        admit(Arc::downgrade(&self.0) as Weak<Slot<T>>);
        Ok(value)
    }
}

/// The newest block stays, even if it alone is past the budget.
fn admit(block: Weak<dyn Evict>) {
    let (mut held, budget) = (HELD.lock(), settings().options.block_budget);
    for _ in 0..held.len() {
        let Some(oldest) = held.pop_front() else { break };
        if BLOCK_BYTES.load(Relaxed) <= budget && oldest.strong_count() > 0 {
            held.push_front(oldest);
            break;
        }
        if oldest.upgrade().is_some_and(|oldest| !oldest.evict()) {
            held.push_back(oldest);
        }
    }
    held.push_back(block);
}

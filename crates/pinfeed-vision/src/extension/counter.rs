//! A count that many workers raise, each on a cache line of its own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use thread_local::ThreadLocal;

#[derive(Default)]
pub struct Counter(ThreadLocal<CachePadded<AtomicU64>>);

impl Counter {
    pub fn add_one(&self) {
        self.0.get_or_default().fetch_add(1, Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.0.iter().map(|count| count.load(Relaxed)).sum()
    }
}

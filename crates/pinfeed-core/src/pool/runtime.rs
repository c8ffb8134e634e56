//! The threads, lock and atomics under the pool. Unit tests swap this file for a model checker's.

use std::cell::Cell;
use std::sync::Arc;
pub(super) use std::sync::atomic::{AtomicU64, AtomicUsize};

pub(super) use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Threads;
use crate::BoxError;
use crate::os::{self, CpuTimes};

/// A rayon pool of the loader's own. Its threads end when this is dropped and their tasks are done.
pub(super) struct Runtime {
    pool: ThreadPool,
    /// The kernel's numbers for the threads that have started.
    thread_ids: Arc<Mutex<Vec<i32>>>,
}

impl Runtime {
    pub fn start(count: usize, threads: &mut Threads) -> Result<Self, BoxError> {
        let thread_ids = Arc::<Mutex<Vec<_>>>::default();
        let started = thread_ids.clone();
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .start_handler(move |_| started.lock().push(os::thread_id()))
            .spawn_handler(|thread| threads.spawn(format!("pinfeed-{}", thread.index()), || thread.run()))
            .build()?;
        Ok(Self { pool, thread_ids })
    }

    /// Tells `task` whether it runs on top of another. Rayon does that when the user's code waits
    /// for parallel work of its own.
    pub fn spawn(&self, task: impl FnOnce(bool) + Send + 'static) {
        thread_local!(static IS_IN_TASK: Cell<bool> = const { Cell::new(false) });
        self.pool.spawn(|| {
            let is_nested = IS_IN_TASK.replace(true);
            task(is_nested);
            IS_IN_TASK.set(is_nested);
        });
    }

    pub fn cpu_times(&self) -> CpuTimes {
        os::cpu_times(self.thread_ids.lock().clone())
    }
}

//! The threads, lock and atomics under the pool. Unit tests swap this file for a model checker's.

pub(super) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, OnceLock};
pub(super) use std::thread;

pub(super) use parking_lot::Mutex;
use rayon::{ThreadPoolBuilder, Yield};

use super::Threads;
use crate::{BoxError, os};

/// How often a worker with nothing to do lets others run before it sleeps. The next task is often that near.
const LINGERING_ROUNDS: usize = 16;

/// A rayon pool of the loader's own. Its threads end when all of them have served.
pub(super) struct Runtime {
    /// The kernel's numbers for the threads that have started.
    thread_ids: Arc<Mutex<Vec<Option<i32>>>>,
}

impl Runtime {
    /// Each thread calls `serve` with its number before rayon gives it anything else.
    pub fn start(
        count: usize,
        threads: &mut Threads,
        serve: impl Fn(usize) + Send + Sync + 'static,
    ) -> Result<Self, BoxError> {
        let thread_ids = Arc::<Mutex<Vec<_>>>::default();
        let started = thread_ids.clone();
        // The threads own the pool while they serve: a closure's `rayon::spawn` into a dropped pool would abort.
        let owned = Arc::new(OnceLock::new());
        let shares = Mutex::new(vec![owned.clone(); count]);
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .start_handler(move |number| {
                let _share = shares.lock().pop();
                started.lock().push(os::thread_id());
                serve(number);
            })
            .spawn_handler(|thread| threads.spawn(format!("pinfeed-{}", thread.index()), || thread.run()))
            .build()?;
        owned.get_or_init(|| pool);
        Ok(Self { thread_ids })
    }

    pub fn thread_ids(&self) -> Vec<Option<i32>> {
        self.thread_ids.lock().clone()
    }
}

/// Waits a moment, or does a piece of a closure's parallel work. Says whether to stay awake.
pub(super) fn linger(is_needed: impl Fn() -> bool) -> bool {
    for _ in 0..LINGERING_ROUNDS {
        if is_needed() {
            return true;
        }
        thread::yield_now();
    }
    rayon::yield_now() == Some(Yield::Executed)
}

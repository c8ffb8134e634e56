//! The pool's runtime under shuttle, which runs all its threads on the test's own.

use std::cell::Cell;
use std::sync::Arc;

pub(super) use shuttle::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
pub(super) use shuttle::thread;

use super::Threads;
use crate::BoxError;

thread_local! {
    pub(super) static LOCKS_TAKEN: Cell<usize> = const { Cell::new(0) };
}

pub(super) struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> shuttle::sync::MutexGuard<'_, T> {
        LOCKS_TAKEN.set(LOCKS_TAKEN.get() + 1);
        self.0.lock().unwrap()
    }
}

pub(super) struct Runtime;

impl Runtime {
    pub fn start(
        count: usize,
        _: &mut Threads,
        serve: impl Fn(usize) + Send + Sync + 'static,
    ) -> Result<Self, BoxError> {
        for (number, serve) in std::iter::repeat_n(Arc::new(serve), count).enumerate() {
            shuttle::thread::spawn(move || serve(number));
        }
        Ok(Self)
    }

    pub fn thread_ids(&self) -> Vec<Option<i32>> {
        vec![crate::os::thread_id()]
    }
}

pub(super) fn linger(_: impl Fn() -> bool) -> bool {
    false
}

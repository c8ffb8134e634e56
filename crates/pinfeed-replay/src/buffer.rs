//! What writers and loaders share: the items under their lock, and the waits on either side of it.
//!
//! The lock covers only counters, pointers and the tree. Allocation, powers, compression and the
//! dropping of items all happen outside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use pinfeed_core::{BoxError, Error, Result, Rng};

use crate::items::{Items, RUN};
use crate::pace::Pace;
use crate::{Sampled, priority};

/// The most samples in one step. Draws repeat items, so the buffer's size sets no bound.
const MAX_DRAW: usize = 1 << 24;

pub(crate) struct Buffer<T> {
    state: Mutex<BufferState<T>>,
    pace: Pace,
    /// 0 where sampling is uniform.
    pub alpha: f64,
    /// Writers wait here for draws.
    drawn: Condvar,
    /// Loaders wait here for inserts.
    inserted: Condvar,
}

pub(crate) struct BufferState<T> {
    pub items: Items<T>,
    pub sampled: u64,
    pub beta: f64,
    pub closed: bool,
    pub has_writers: bool,
}

impl<T> Buffer<T> {
    pub fn new(items: Items<T>, pace: Pace, alpha: f64, beta: f64) -> Self {
        let state = Mutex::new(BufferState { items, sampled: 0, beta, closed: false, has_writers: true });
        Self { state, pace, alpha, drawn: Condvar::new(), inserted: Condvar::new() }
    }

    pub fn read<U>(&self, read: impl FnOnce(&BufferState<T>) -> U) -> U {
        read(&self.state.lock())
    }

    /// Makes a change that may end somebody's wait. Under the lock, it cannot fall between a
    /// waiter's check and its sleep.
    pub fn announce(&self, change: impl FnOnce(&mut BufferState<T>)) {
        change(&mut self.state.lock());
        self.drawn.notify_all();
        self.inserted.notify_all();
    }

    pub fn set_beta(&self, beta: f64) {
        self.state.lock().beta = beta;
    }

    /// The item's key, or `None` if the buffer is closed. It is pending if the writers are still ahead after `limit`.
    pub fn insert(&self, item: T, mass: Option<f64>, limit: Duration) -> Poll<Option<i64>> {
        let item = Arc::new(item);
        let mut state = self.state.lock();
        let is_ahead = |state: &mut BufferState<T>| {
            !state.closed && !self.pace.may_insert(state.items.inserted(), state.sampled)
        };
        if is_ahead(&mut state) && self.drawn.wait_while_for(&mut state, is_ahead, limit).timed_out() {
            return Poll::Pending;
        }
        if state.closed {
            return Poll::Ready(None);
        }
        let (key, _evicted) = state.items.insert(item, mass);
        let may_draw = self.may_draw(&state);
        drop(state);
        if may_draw {
            self.inserted.notify_all();
        }
        Poll::Ready(Some(key as i64))
    }

    /// Exactly `count` samples, or none at the end of the stream. Setting `cancelled` through
    /// [`announce`](Self::announce) ends it for this caller alone.
    pub fn draw(
        &self,
        count: usize,
        rng: &mut Rng,
        cancelled: &AtomicBool,
    ) -> Result<Vec<Sampled<T>>, BoxError> {
        let Some(beta) = self.admit(count, cancelled)? else { return Ok(Vec::new()) };
        let (mut samples, mut run) = (Vec::new(), Vec::with_capacity(RUN));
        samples.try_reserve_exact(count).map_err(|_| format!("no memory for a batch of {count} samples"))?;
        while samples.len() < count {
            let draws = RUN.min(count - samples.len());
            self.read(|state| state.items.draw(draws, rng, &mut run));
            samples.extend(
                run.drain(..).map(|drawn| {
                    Sampled::new(drawn.item, drawn.key as i64, priority::weight(drawn.odds, beta))
                }),
            );
        }
        // Only now, as woken writers would compete with the draws for the lock.
        self.drawn.notify_all();
        Ok(samples)
    }

    /// Waits for a draw's turn and counts its samples. Returns its beta, or `None` at the end.
    fn admit(&self, count: usize, cancelled: &AtomicBool) -> Result<Option<f64>, BoxError> {
        if count > MAX_DRAW {
            return Err(format!("a step of {count} samples is over a replay's limit of {MAX_DRAW}").into());
        }
        let has_ended = |state: &BufferState<T>| state.closed || cancelled.load(Ordering::Relaxed);
        let mut state = self.state.lock();
        self.inserted
            .wait_while(&mut state, |state| !has_ended(state) && state.has_writers && !self.may_draw(state));
        let (inserted, min_fill) = (state.items.inserted(), self.pace.min_fill);
        if has_ended(&state) {
            Ok(None)
        } else if self.may_draw(&state) {
            state.sampled += count as u64;
            Ok(Some(state.beta))
        } else if inserted < min_fill {
            Err(format!(
                "the replay's writers are gone after {inserted} items, short of its `min_fill` of {min_fill}"
            )
            .into())
        } else {
            Ok(None)
        }
    }

    fn may_draw(&self, state: &BufferState<T>) -> bool {
        self.pace.may_draw(state.items.inserted(), state.sampled)
    }

    /// Sets all the masses or, if a key was never given out, none. Returns how many items were still here.
    pub fn update(&self, keys: &[i64], masses: &[f64]) -> Result<usize> {
        let inserted = self.read(|state| state.items.inserted()) as i64;
        if let Some(key) = keys.iter().find(|key| !(0..inserted).contains(key)) {
            let cause = format!("key {key} is not from this replay, which has had {inserted} inserts");
            return Err(Error::argument(cause));
        }
        let update_run = |(keys, masses): (&[i64], &[f64])| {
            let items = &mut self.state.lock().items;
            keys.iter()
                .zip(masses)
                .map(|(&key, &mass)| usize::from(items.update(key as u64, mass)))
                .sum::<usize>()
        };
        Ok(keys.chunks(RUN).zip(masses.chunks(RUN)).map(update_run).sum())
    }
}

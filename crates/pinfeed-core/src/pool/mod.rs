//! The pool: workers that share the rows of the oldest unfinished batch.
//!
//! Rayon supplies the threads and their sleep. It cannot put one task before another, so its tasks
//! here all do the same thing: work through a queue that is kept in the loop's order.

mod pass;
#[cfg_attr(test, path = "model.rs")]
mod runtime;
mod threads;
mod worker;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

pub(crate) use pass::{Cancellation, Pass, PassKind};
use pass::{Claims, SharedPass};
use runtime::{AtomicU64, Mutex, Runtime};
pub(crate) use threads::Threads;
pub(crate) use worker::Worker;

use crate::os::{self, CpuTimes};
use crate::{Error, ErrorKind, Result};

pub(crate) struct Pool {
    /// Locked once for each batch that a worker joins, never for a sample.
    queue: Mutex<Queue>,
    /// The first turn in the queue, for workers to glance at between runs.
    first_turn: AtomicU64,
}

struct Queue {
    /// The passes that have rows left to claim, by their batch's turn in the loop.
    passes: BTreeMap<u64, Arc<dyn SharedPass>>,
    /// A worker is either here or in a task, so there are never more tasks than threads.
    idle: Vec<Worker>,
    /// `None` in a pool that works on its caller's thread, and in a closed one.
    runtime: Option<Arc<Runtime>>,
    /// The CPU time in [`Pool::work_here`]. The kernel's finer figures cost too much to read for each batch.
    callers_cpu: Duration,
    closed: bool,
}

impl Pool {
    /// A pool with `count` threads. With none, nothing runs until [`Self::work_here`].
    pub fn new(
        count: usize,
        threads: &mut Threads,
        new_worker: impl FnMut(usize) -> Worker,
    ) -> Result<Arc<Self>> {
        let runtime = (count > 0).then(|| Runtime::start(count, threads).map(Arc::new)).transpose();
        let runtime = runtime.map_err(|cause| {
            Error::new(ErrorKind::Device, format!("cannot start {count} workers: {cause}"))
        })?;
        let idle = (0..count.max(1)).rev().map(new_worker).collect();
        let queue =
            Queue { passes: BTreeMap::new(), idle, runtime, callers_cpu: Duration::ZERO, closed: false };
        Ok(Arc::new(Self { queue: Mutex::new(queue), first_turn: AtomicU64::new(u64::MAX) }))
    }

    /// Queues a pass over `rows` rows of the batch whose place in the loop is `turn`. A batch has one pass at a time.
    pub fn push(self: &Arc<Self>, turn: u64, rows: usize, cancellation: Cancellation, pass: impl Pass) {
        let pass = Arc::new(Claims::new(turn, rows, cancellation, pass));
        let mut queue = self.queue.lock();
        if !queue.closed {
            queue.passes.insert(turn, pass);
            self.first_turn.fetch_min(turn, Ordering::Relaxed);
            drop(queue);
            self.wake(1);
        }
    }

    /// Runs all that is queued on this thread, for a pool that has no threads.
    pub fn work_here(self: &Arc<Self>) {
        let worker = self.queue.lock().idle.pop();
        let began = os::thread_cpu();
        worker.into_iter().for_each(|worker| self.work(worker));
        self.queue.lock().callers_cpu += os::thread_cpu().saturating_sub(began);
    }

    /// Drops what is queued, and lets the threads end once they have finished their samples.
    pub fn close(&self) {
        let mut queue = self.queue.lock();
        queue.closed = true;
        let leftovers =
            (std::mem::take(&mut queue.passes), std::mem::take(&mut queue.idle), queue.runtime.take());
        drop(queue);
        drop(leftovers);
    }

    pub fn cpu_times(&self) -> CpuTimes {
        let queue = self.queue.lock();
        let (runtime, user) = (queue.runtime.clone(), queue.callers_cpu);
        drop(queue);
        runtime.map_or(CpuTimes { user, ..CpuTimes::default() }, |runtime| runtime.cpu_times())
    }

    pub fn is_closed(&self) -> bool {
        self.queue.lock().closed
    }

    fn wake(self: &Arc<Self>, count: usize) {
        for _ in 0..count {
            let mut queue = self.queue.lock();
            let Some(runtime) = queue.runtime.clone() else { return };
            let Some(worker) = queue.idle.pop() else { return };
            drop(queue);
            let pool = self.clone();
            // A second sample on top of a suspended one could wait for a lock that the first holds.
            // The task below this one will look at the queue again, so no work is left lying.
            runtime.spawn(
                move |is_nested| {
                    if is_nested { pool.queue.lock().idle.push(worker) } else { pool.work(worker) }
                },
            );
        }
    }

    fn work(self: &Arc<Self>, mut worker: Worker) {
        loop {
            let mut queue = self.queue.lock();
            let Some((&turn, pass)) = queue.passes.first_key_value() else {
                // Under the same lock as `push`, so no pass can arrive unseen in between.
                return queue.idle.push(worker);
            };
            let pass = pass.clone();
            let work_to_share =
                !queue.idle.is_empty() && (queue.passes.len() > 1 || pass.has_two_runs(&worker));
            drop(queue);
            // Each wakes two more, so that the loop's thread never pays for waking them all.
            self.wake(if work_to_share { 2 } else { 0 });

            // An earlier batch can join the queue with its second pass, and then goes first.
            while self.first_turn.load(Ordering::Relaxed) >= turn {
                let (rows, is_last) = pass.claim(&worker);
                if is_last {
                    self.retire(turn, &pass);
                }
                pass.run(rows, &mut worker);
                if is_last {
                    break;
                }
            }
            pass.leave(&mut worker);
        }
    }

    /// Takes a pass with no rows left out of the queue, if it is still there.
    fn retire(&self, turn: u64, pass: &Arc<dyn SharedPass>) {
        let mut queue = self.queue.lock();
        if queue.passes.get(&turn).is_some_and(|queued| Arc::ptr_eq(queued, pass)) {
            queue.passes.remove(&turn);
            self.first_turn.store(queue.passes.keys().next().copied().unwrap_or(u64::MAX), Ordering::Relaxed);
        }
    }
}

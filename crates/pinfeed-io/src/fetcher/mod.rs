//! Reading ahead of a loader's workers, on threads of its own and within a budget of bytes.
//!
//! `will_need` plans the ranges of each coming step. The threads read them in that order. A worker takes what is
//! there, waits for what is under way, and reads by itself what is neither. A range is dropped once all of it has
//! been taken, or its last step has been delivered or given up.

mod job;
mod pace;
mod plan;
#[cfg(test)]
mod tests;
mod usage;

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

pub(crate) use job::{BLOCK_BYTES, Cost, Fetched, Job, Origin, WHOLE};
pub(crate) use pace::Pace;
use parking_lot::{Condvar, Mutex, MutexGuard};
use pinfeed_core::internal::{Outlook, extension_here};
use plan::{Plan, Task};

use crate::options::settings;

/// A thread that has had nothing to read for this long ends.
const IDLE_FOR: Duration = Duration::from_secs(5);
const THREAD_NAME: &str = "pinfeed-fetch";
const STACK_BYTES: usize = 256 << 10;

/// One loader's.
pub(crate) struct Fetcher(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    most_threads: usize,
    outlook: Arc<Outlook>,
    cost: Arc<Cost>,
}

struct State {
    plan: Plan,
    threads: usize,
}

impl Fetcher {
    fn new(outlook: Arc<Outlook>, budget: u64, most_threads: usize) -> Self {
        let state = Mutex::new(State { plan: Plan::new(budget), threads: 0 });
        Self(Arc::new(Shared {
            state,
            has_work: Condvar::new(),
            most_threads,
            outlook,
            cost: Arc::default(),
        }))
    }

    /// That of the loader which this thread works for.
    pub fn here() -> Option<Arc<Self>> {
        extension_here(|outlook| {
            let options = &settings().options;
            Self::new(outlook, options.budget, options.requests)
        })
    }

    pub fn cost(&self) -> &Cost {
        &self.0.cost
    }

    pub fn is_by_blocks(&self) -> bool {
        self.0.outlook.is_by_blocks()
    }

    /// Plans reads for the step that is being announced. Says whether there is one.
    pub fn plan(&self, origin: &Arc<dyn Origin>, ranges: impl IntoIterator<Item = Range<u64>>) -> bool {
        let Some(step) = self.0.outlook.announcing() else { return false };
        let ranges = Vec::from_iter(ranges);
        let repeats = ranges.chunk_by(|a, b| a == b);
        let repeats = Vec::from_iter(repeats.map(|same| (same, origin.is_at_hand(&same[0]))));
        let mut state = self.0.lock();
        for (same, is_at_hand) in repeats {
            same.iter().for_each(|range| state.plan.add(origin, range.clone(), step, is_at_hand));
        }
        self.0.hand_on(&mut state);
        true
    }

    fn take(&self, origin: &dyn Origin, range: Range<u64>) -> io::Result<Fetched> {
        let shared = &self.0;
        let read_here = |range| {
            origin.read(range, &Job { cost: &shared.cost, is_cancelled: &|| shared.outlook.is_closed() })
        };
        let Some((task, is_ours)) = shared.lock().plan.claim(origin.id(), &range) else {
            return read_here(range);
        };
        if is_ours {
            shared.run(&task);
        }
        let outcome = task.wait(&range);
        // It was planned for another step than the caller's, which has been given up.
        if outcome.is_err() && task.is_dropped() && !shared.outlook.is_closed() {
            return read_here(range);
        }
        let mut state = shared.lock();
        state.plan.note_taken(&task, &range, outcome.is_ok());
        shared.hand_on(&mut state);
        outcome
    }
}

/// Reads `range`, through this thread's fetcher if it has one.
pub(crate) fn read(origin: &dyn Origin, range: Range<u64>) -> io::Result<Fetched> {
    match Fetcher::here() {
        Some(fetcher) => fetcher.take(origin, range),
        None => Job::alone(|job| origin.read(range, job)),
    }
}

impl Shared {
    /// Drops first what past steps have left.
    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.plan.drop_past(&self.outlook);
        state
    }

    /// Gets one more thread going, if a read can start. That one does the same.
    fn hand_on(self: &Arc<Self>, state: &mut State) {
        if state.plan.can_start() && !self.has_work.notify_one() && state.threads < self.most_threads {
            let (shared, builder) = (self.clone(), thread::Builder::new().stack_size(STACK_BYTES));
            // With no thread, workers read for themselves.
            state.threads +=
                usize::from(builder.name(THREAD_NAME.into()).spawn(move || shared.serve()).is_ok());
        }
    }

    fn serve(self: Arc<Self>) {
        let mut state = self.lock();
        while !self.outlook.is_closed() {
            if let Some(task) = state.plan.start_next() {
                self.hand_on(&mut state);
                drop(state);
                self.run(&task);
                state = self.lock();
            } else if self.has_work.wait_for(&mut state, IDLE_FOR).timed_out() {
                break;
            }
        }
        state.threads -= 1;
    }

    fn run(&self, task: &Arc<Task>) {
        let is_cancelled = || {
            drop(self.lock());
            task.is_dropped()
        };
        let len = task.run(&Job { cost: &self.cost, is_cancelled: &is_cancelled });
        self.lock().plan.note_read(task, len);
    }
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        drop(self.0.lock());
        self.0.has_work.notify_all();
    }
}

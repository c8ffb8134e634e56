//! Where the loop is in its run, and the iteration that moves it on.

use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Instant;

use parking_lot::Mutex;

use super::supply::PlannedSteps;
use crate::engine::{Deliver, Engine, Prefetch};
use crate::loader::feed::Iteration;
use crate::order::{Cursor, EpochPlan};
use crate::{Error, Result};

/// What a loader shares with its feeds.
pub(super) struct Running {
    /// Locked for the whole of a poll, so what other threads may ask for is kept elsewhere.
    /// Dropped before the engine, which cancels the batches that it would otherwise wait for.
    prefetch: Mutex<Prefetch<PlannedSteps>>,
    pub progress: Mutex<Progress>,
    pub engine: Engine,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The next batch to be delivered.
    pub cursor: Cursor,
    pub faults: u64,
    /// The steps in a whole epoch: the one that was begun last, or else the first.
    pub steps: u64,
    /// The epoch of the last step, and where that ended.
    pub reached: Option<(Arc<EpochPlan>, u64)>,
    /// Whether an iteration of the cursor's epoch has begun. The next one then starts a new epoch.
    begun: bool,
    /// How many iterations have begun, and the number of the one that is under way.
    iterations: u64,
    live: Option<u64>,
    /// What became of the last iteration, if the next should warn of it.
    unfinished: Option<Unfinished>,
}

enum Unfinished {
    Failed(String),
    /// This epoch was begun by itself, and left after one step at most.
    Peeked(u64),
}

impl Progress {
    /// Where a new iteration would start.
    pub fn upcoming(&self) -> Cursor {
        if self.begun { self.cursor.next_epoch() } else { self.cursor }
    }
}

impl Running {
    pub fn start(
        engine: Engine,
        mut supply: PlannedSteps,
        cursor: Cursor,
        faults: u64,
        steps: u64,
    ) -> Arc<Self> {
        engine.meter.steps.lock().fault_count = faults;
        supply.seek(cursor, engine.depth());
        let progress = Progress { cursor, faults, steps, ..Progress::default() };
        Arc::new(Self { prefetch: Mutex::new(Prefetch::new(supply)), progress: Mutex::new(progress), engine })
    }

    pub fn set_epoch(&self, epoch: u64) {
        let (mut prefetch, mut progress) = (self.prefetch.lock(), self.progress.lock());
        if progress.begun || progress.cursor.epoch != epoch {
            progress.cursor = Cursor::start_of(epoch);
        }
        (progress.begun, progress.live, progress.unfinished) = (false, None, None);
        prefetch.drop_head();
        prefetch.supply.seek(progress.cursor, self.engine.depth());
    }

    /// Warns if a peek has used up one of the epochs before `end`.
    pub fn warn_of_peek(&self, end: u64) {
        let peek = self.progress.lock().unfinished.take_if(|last| matches!(last, Unfinished::Peeked(_)));
        if let Some(Unfinished::Peeked(epoch)) = peek
            && epoch < end
        {
            let text = format!(
                "an iterator that took one batch at most has used up epoch {epoch}, so `epochs({end})` runs one epoch \
                 fewer; call `set_epoch({epoch})` after looking at a batch"
            );
            self.engine.meter.warnings.add("peek", text);
        }
    }

    /// Begins the next epoch, and gives its number. `is_alone` unless it is one of `epochs`.
    pub fn begin(self: &Arc<Self>, is_alone: bool) -> (u64, Result<EpochIteration>) {
        let mut progress = self.progress.lock();
        let cursor = progress.upcoming();
        if progress.live.is_some() {
            let cause = "this loader is already being iterated; finish or drop that iterator, or build a second loader";
            return (cursor.epoch, Err(Error::argument(cause)));
        }
        let number = progress.iterations;
        (progress.cursor, progress.begun, progress.live, progress.iterations) =
            (cursor, true, Some(number), number + 1);
        if let Some(Unfinished::Failed(text)) = progress.unfinished.take() {
            self.engine.meter.warnings.add("error", text);
        }
        drop(progress);

        let mut prefetch = self.prefetch.lock();
        prefetch.drop_head();
        prefetch.supply.seek(cursor, self.engine.depth());
        // If the epoch cannot be planned, its one item is the error that says so.
        let [whole, left] = prefetch.supply.steps_of(cursor);
        if let Some(steps) = whole {
            self.progress.lock().steps = steps;
        }
        let (running, epoch, steps_left) = (self.clone(), cursor.epoch, left.unwrap_or(1));
        (
            epoch,
            Ok(EpochIteration {
                running,
                number,
                epoch,
                steps_left,
                is_peek: is_alone,
                taken: 0,
                failure: None,
            }),
        )
    }
}

/// The loader's one live iteration.
pub(super) struct EpochIteration {
    running: Arc<Running>,
    number: u64,
    epoch: u64,
    steps_left: u64,
    taken: u64,
    /// Whether it may yet turn out to be one.
    is_peek: bool,
    failure: Option<String>,
}

impl Iteration for EpochIteration {
    fn engine(&self) -> &Engine {
        &self.running.engine
    }

    fn poll(&mut self, deadline: Option<Instant>, deliver: &mut Deliver<'_>) -> Poll<Option<Result<()>>> {
        let Running { prefetch, progress, engine } = &*self.running;
        let mut prefetch = prefetch.lock();
        let Progress { live, cursor, .. } = *progress.lock();
        if live != Some(self.number) {
            return Poll::Ready(Some(Err(Error::argument(
                "`set_epoch` has ended this feed; ask the loader for a new one",
            ))));
        }
        let delivered =
            if cursor.epoch == self.epoch { ready!(prefetch.poll(engine, deadline, deliver)) } else { None };
        self.is_peek &= self.taken == 0 && matches!(delivered, Some(Ok(1..)));
        Poll::Ready(match delivered {
            None => None,
            Some(Err(error)) => {
                let (epoch, skipped) = (self.epoch, self.steps_left);
                self.failure = Some(format!(
                    "an error ended epoch {epoch} with {skipped} of its steps left, and the loop went on without them: {error}"
                ));
                Some(Err(error))
            }
            Some(Ok(batches)) => {
                let (mut progress, next) = (progress.lock(), prefetch.supply.after_taken);
                (progress.cursor, progress.faults, progress.begun) =
                    (next, engine.fault_count(), next.epoch == self.epoch);
                progress.reached = prefetch.supply.reached.take();
                (self.steps_left, self.taken) = (self.steps_left.saturating_sub(1), self.taken + 1);
                // A rank that sits out an uneven last step passes it with nothing to deliver.
                (batches > 0).then_some(Ok(()))
            }
        })
    }

    fn steps_left(&self) -> Option<usize> {
        Some(self.steps_left as usize)
    }
}

impl Drop for EpochIteration {
    fn drop(&mut self) {
        let mut progress = self.running.progress.lock();
        if progress.live.take_if(|live| *live == self.number).is_some() {
            progress.unfinished = self
                .failure
                .take()
                .map(Unfinished::Failed)
                .or(self.is_peek.then_some(Unfinished::Peeked(self.epoch)));
        }
        drop(progress);
        self.running.engine.warn_of_conditions();
    }
}

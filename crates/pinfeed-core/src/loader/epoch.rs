//! The iterators over epochs and over one epoch's batches.

use std::fmt;
use std::iter::FusedIterator;

use super::{Loader, Target};
use crate::report::LoopClock;
use crate::{Error, Result, Sample};

/// The batches of one epoch, from [`Loader::epochs`] or [`Loader::iter`]. It ends after an error.
#[must_use = "an epoch that is dropped unused is skipped"]
pub struct Epoch<'a, S: Sample, T: Target> {
    loader: &'a Loader<S, T>,
    number: u64,
    phase: Phase<'a>,
}

enum Phase<'a> {
    /// This is the loader's one live iterator, and has at most `steps_left` to go.
    Live {
        clock: LoopClock<'a>,
        steps_left: u64,
    },
    /// Another was live already.
    Refused,
    Ended,
}

impl<'a, S: Sample, T: Target> Epoch<'a, S, T> {
    pub(super) fn begin(loader: &'a Loader<S, T>) -> Self {
        let mut progress = loader.progress.lock();
        let cursor = progress.upcoming();
        if progress.live {
            return Self { loader, number: cursor.epoch, phase: Phase::Refused };
        }
        (progress.cursor, progress.begun, progress.live) = (cursor, true, true);
        drop(progress);

        let clock = LoopClock::start(&loader.engine.meter);
        let mut prefetch = loader.prefetch.lock();
        prefetch.seek(cursor, &loader.engine);
        // If the epoch cannot be planned, its one item is the error that says so.
        let plan = prefetch.next_plan().or_else(|| prefetch.schedule.plan(cursor.epoch).ok());
        let steps_from = |position| prefetch.schedule.count_steps(plan.as_ref()?, position).ok();
        if let Some(steps) = steps_from(0) {
            loader.progress.lock().steps = steps;
        }
        let steps_left = steps_from(cursor.position).unwrap_or(1);
        Self { loader, number: cursor.epoch, phase: Phase::Live { clock, steps_left } }
    }

    /// Which epoch this is, from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// How many steps are still to come. It is less than [`Loader::len`] in a resumed epoch.
    pub fn remaining(&self) -> usize {
        match self.phase {
            Phase::Live { steps_left, .. } => steps_left as usize,
            _ => 0,
        }
    }

    fn end(&mut self) {
        if matches!(std::mem::replace(&mut self.phase, Phase::Ended), Phase::Live { .. }) {
            self.loader.progress.lock().live = false;
        }
    }
}

impl<S: Sample, T: Target> Loader<S, T> {
    /// Delivers the next step of `epoch`, if it has one for this rank, and moves the cursor past it.
    fn advance(&self, epoch: u64) -> Result<Option<T::Step<S>>> {
        if self.progress.lock().cursor.epoch != epoch {
            return Ok(None);
        }
        let (engine, mut prefetch) = (&self.engine, self.prefetch.lock());
        engine.expect_step();
        let started = prefetch.pop(engine)?;
        let filled = engine.wait(started.batches, engine.deadline())?;
        // A rank that sits out an uneven last step passes it with nothing to deliver.
        let step = (!filled.is_empty()).then(|| engine.deliver(filled)).transpose()?;
        prefetch.fill(engine.depth, engine);

        let mut progress = self.progress.lock();
        (progress.cursor, progress.faults) = (started.next, engine.fault_count());
        progress.begun = started.next.epoch == epoch;
        Ok(step)
    }
}

impl<S: Sample, T: Target> Iterator for Epoch<'_, S, T> {
    type Item = Result<T::Step<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = match &mut self.phase {
            Phase::Live { clock, steps_left } => {
                *steps_left = steps_left.saturating_sub(1);
                clock.time_next(|| self.loader.advance(self.number).transpose())
            }
            Phase::Refused => Some(Err(Error::argument(
                "this loader is already being iterated; finish or drop that iterator, or build a second loader",
            ))),
            Phase::Ended => None,
        };
        if !matches!(item, Some(Ok(_))) {
            self.end();
        }
        item
    }
}

impl<S: Sample, T: Target> FusedIterator for Epoch<'_, S, T> {}

impl<S: Sample, T: Target> fmt::Debug for Epoch<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").field("number", &self.number).field("remaining", &self.remaining()).finish()
    }
}

impl<S: Sample, T: Target> Drop for Epoch<'_, S, T> {
    fn drop(&mut self) {
        self.end();
    }
}

/// The epochs that [`Loader::epochs`] runs.
#[must_use = "epochs run only when they are iterated"]
pub struct Epochs<'a, S: Sample, T: Target> {
    loader: &'a Loader<S, T>,
    end: u64,
}

impl<'a, S: Sample, T: Target> Epochs<'a, S, T> {
    pub(super) fn new(loader: &'a Loader<S, T>, end: u64) -> Self {
        Self { loader, end }
    }
}

impl<'a, S: Sample, T: Target> Iterator for Epochs<'a, S, T> {
    type Item = Epoch<'a, S, T>;

    fn next(&mut self) -> Option<Self::Item> {
        let upcoming = self.loader.progress.lock().upcoming();
        let epoch = (upcoming.epoch < self.end).then(|| Epoch::begin(self.loader))?;
        if matches!(epoch.phase, Phase::Refused) {
            // A refused epoch moves nothing on, so the same one would come for ever.
            self.end = 0;
        }
        Some(epoch)
    }
}

impl<S: Sample, T: Target> fmt::Debug for Epochs<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epochs").field("end", &self.end).finish_non_exhaustive()
    }
}

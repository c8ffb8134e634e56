//! Counting the steps and samples of a run from its position, which is all that a saved state holds.

use crate::order::{Cursor, Schedule};

pub(super) struct StepCount {
    /// Its own, so that counting never waits for a step.
    schedule: Schedule,
    /// An epoch, and the steps before it.
    known: (u64, u64),
}

impl StepCount {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, known: (0, 0) }
    }

    pub fn before(&mut self, Cursor { epoch, position }: Cursor) -> u64 {
        if !self.schedule.has_varying_epochs() {
            let whole = self.steps_from(0, 0);
            return whole
                .saturating_mul(epoch)
                .saturating_add(whole - self.steps_from(0, position).min(whole));
        }
        let (first, before) = if self.known.0 <= epoch { self.known } else { (0, 0) };
        self.known = (epoch, before + (first..epoch).map(|earlier| self.steps_from(earlier, 0)).sum::<u64>());
        self.known.1 + self.steps_from(epoch, 0).saturating_sub(self.steps_from(epoch, position))
    }

    pub fn samples_of(&mut self, epoch: u64) -> u64 {
        let (mut at, mut samples) = (Cursor::start_of(epoch), 0);
        while at.epoch == epoch
            && let Ok(step) = self.schedule.step(at)
        {
            samples += step.batches.iter().map(|batch| batch.end - batch.start).sum::<u64>();
            at = step.next;
        }
        samples
    }

    /// An epoch that cannot be planned has none.
    fn steps_from(&mut self, epoch: u64, position: u64) -> u64 {
        self.schedule.plan(epoch).and_then(|plan| self.schedule.count_steps(&plan, position)).unwrap_or(0)
    }
}

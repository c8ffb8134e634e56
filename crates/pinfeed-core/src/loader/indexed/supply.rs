//! Starting an order's steps, across the ends of epochs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use super::read_ahead::ReadAhead;
use crate::Result;
use crate::engine::Supply;
use crate::make::{BatchItems, Maker, Pending};
use crate::order::{Cursor, EpochPlan, Schedule, Step};

/// A step that the workers have been given.
struct Started {
    plan: Arc<EpochPlan>,
    /// One for each device, or fewer in an uneven step.
    batches: Vec<Pending>,
    next: Cursor,
}

/// The steps ahead of the loop: first those started, then those only planned, for reading ahead.
/// Each stands with the cursor that it starts at. An order's error takes its turn like a step.
pub(super) struct PlannedSteps {
    schedule: Schedule,
    maker: Maker,
    started: VecDeque<(Cursor, Result<Started>)>,
    planned: VecDeque<(Cursor, Result<Step>)>,
    /// Where planning goes on.
    frontier: Cursor,
    /// Where the step that was taken last ends.
    pub after_taken: Cursor,
    /// Its plan, and its end in that.
    pub reached: Option<(Arc<EpochPlan>, u64)>,
    read_ahead: Option<ReadAhead>,
    /// A step of a later epoch starts only when it is asked for.
    last_epoch: u64,
}

impl PlannedSteps {
    pub fn new(schedule: Schedule, maker: Maker, read_ahead: Option<ReadAhead>, last_epoch: u64) -> Self {
        let (started, planned, frontier, after_taken, reached) = Default::default();
        Self { schedule, maker, started, planned, frontier, after_taken, reached, read_ahead, last_epoch }
    }

    /// Makes the step at `cursor` the next one, keeping the work already done from there on.
    pub fn seek(&mut self, cursor: Cursor, depth: usize) {
        let place = self.started.iter().position(|(at, _)| *at == cursor);
        self.started.drain(..place.unwrap_or(self.started.len()));
        if place.is_none() {
            self.planned.clear();
            self.frontier = cursor;
            self.read_ahead.iter_mut().for_each(ReadAhead::restart);
        }
        self.fill(depth);
    }

    /// The steps in the whole epoch of `cursor`, which has just been sought, and those from there on.
    pub fn steps_of(&mut self, cursor: Cursor) -> [Option<u64>; 2] {
        let plan = match self.started.front() {
            Some((_, Ok(step))) => Some(step.plan.clone()),
            _ => self.schedule.plan(cursor.epoch).ok(),
        };
        [0, cursor.position].map(|position| self.schedule.count_steps(plan.as_ref()?, position).ok())
    }

    fn plan(&mut self) -> (Cursor, Result<Step>) {
        let at = self.frontier;
        let step = self.schedule.step(at);
        self.frontier = step.as_ref().map_or(at.next_epoch(), |step| step.next);
        if let (Ok(step), Some(read_ahead)) = (&step, &mut self.read_ahead) {
            read_ahead.push(step.clone());
            self.schedule.take_forecast().into_iter().for_each(|forecast| read_ahead.prepare(forecast));
        }
        (at, step)
    }
}

impl Supply for PlannedSteps {
    fn fill(&mut self, depth: usize) {
        while self.started.len() < depth {
            if self.planned.is_empty() && self.frontier.epoch > self.last_epoch && depth > 1 {
                break;
            }
            let (at, step) = self.planned.pop_front().unwrap_or_else(|| self.plan());
            let start = |Step { plan, batches, next }| {
                let items = batches
                    .into_iter()
                    .map(|positions| BatchItems::Planned { plan: Arc::clone(&plan), positions });
                Started { batches: self.maker.start_step(items), plan, next }
            };
            self.started.push_back((at, step.map(start)));
        }
        let Some(steps_ahead) = self.read_ahead.as_ref().map(ReadAhead::steps_ahead) else { return };
        // A tiny data set would otherwise be planned many epochs ahead, to no purpose.
        let last_epoch = self.started.back().map_or(0, |(at, _)| at.epoch.saturating_add(1));
        while self.planned.len() < steps_ahead && self.frontier.epoch <= last_epoch.min(self.last_epoch) {
            let step = self.plan();
            self.planned.push_back(step);
        }
        // One more may have been taken, and is still being made.
        let needed = self.started.len() + self.planned.len() + 1;
        self.read_ahead.iter().for_each(|read_ahead| read_ahead.keep_last(needed));
    }

    fn take(&mut self, _: Option<Instant>) -> Poll<Option<Result<Vec<Pending>>>> {
        Poll::Ready(self.started.pop_front().map(|(at, step)| {
            let Started { plan, batches, next } = step?;
            let end = match next.position {
                0 => at.position.saturating_add(self.schedule.full_step()),
                position => position,
            };
            (self.after_taken, self.reached) = (next, Some((plan, end)));
            Ok(batches)
        }))
    }
}

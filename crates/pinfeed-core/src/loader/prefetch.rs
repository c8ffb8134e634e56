//! Keeping the next steps in flight, across the ends of epochs.

use std::collections::VecDeque;
use std::sync::Arc;

use super::read_ahead::ReadAhead;
use super::{Engine, Target};
use crate::batch::{Pending, Rows};
use crate::order::{Cursor, EpochPlan, Schedule, Step};
use crate::ring::{Backend, Ring};
use crate::{Result, Sample};

/// A step that the workers have been given.
pub(super) struct Started<R: Ring> {
    pub plan: Arc<EpochPlan>,
    /// One for each device, or fewer in an uneven step.
    pub batches: Vec<Pending<R>>,
    pub next: Cursor,
}

/// The steps ahead of the loop: first those started, then those only planned, for reading ahead.
/// Each stands with the cursor that it starts at. An order's error takes its turn like a step.
pub(super) struct Prefetch<R: Ring> {
    pub schedule: Schedule,
    started: VecDeque<(Cursor, Result<Started<R>>)>,
    planned: VecDeque<(Cursor, Result<Step>)>,
    /// Where planning goes on.
    frontier: Cursor,
    read_ahead: Option<ReadAhead>,
}

impl<R: Ring> Prefetch<R> {
    pub fn new(schedule: Schedule, read_ahead: Option<ReadAhead>) -> Self {
        Self {
            schedule,
            started: VecDeque::new(),
            planned: VecDeque::new(),
            frontier: Cursor::default(),
            read_ahead,
        }
    }

    /// Makes the step at `cursor` the next one, keeping the work already done from there on.
    pub fn seek<S: Sample, T: Target<Backend: Backend<Ring = R>>>(
        &mut self,
        cursor: Cursor,
        engine: &Engine<S, T>,
    ) {
        let place = self.started.iter().position(|(at, _)| *at == cursor);
        self.started.drain(..place.unwrap_or(self.started.len()));
        if place.is_none() {
            self.planned.clear();
            self.frontier = cursor;
            self.read_ahead.iter_mut().for_each(ReadAhead::restart);
        }
        self.fill(engine.depth, engine);
    }

    /// Takes the next step. Call [`Self::fill`] once it has been delivered.
    pub fn pop<S: Sample, T: Target<Backend: Backend<Ring = R>>>(
        &mut self,
        engine: &Engine<S, T>,
    ) -> Result<Started<R>> {
        self.fill(1, engine);
        self.started.pop_front().expect("one step was just started").1
    }

    /// Starts steps until `depth` are in flight.
    pub fn fill<S: Sample, T: Target<Backend: Backend<Ring = R>>>(
        &mut self,
        depth: usize,
        engine: &Engine<S, T>,
    ) {
        while self.started.len() < depth {
            let (at, step) = self.planned.pop_front().unwrap_or_else(|| self.plan());
            let start = |Step { plan, batches, next }| {
                let rows =
                    batches.into_iter().map(|positions| Rows::Planned { plan: Arc::clone(&plan), positions });
                let batches = engine.factory.start_step(rows);
                Started { plan, batches, next }
            };
            self.started.push_back((at, step.map(start)));
        }
        let Some(steps_ahead) = self.read_ahead.as_ref().map(ReadAhead::steps_ahead) else { return };
        // A tiny data set would otherwise be planned many epochs ahead, to no purpose.
        let last_epoch = self.started.back().map_or(0, |(at, _)| at.epoch.saturating_add(1));
        while self.planned.len() < steps_ahead && self.frontier.epoch <= last_epoch {
            let step = self.plan();
            self.planned.push_back(step);
        }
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

    /// The plan of the next step, if that has been started.
    pub fn next_plan(&self) -> Option<Arc<EpochPlan>> {
        Some(self.started.front()?.1.as_ref().ok()?.plan.clone())
    }
}

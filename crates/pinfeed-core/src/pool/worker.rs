//! What one worker keeps from sample to sample.

use std::sync::Arc;
use std::time::Duration;

use super::PassKind;
use crate::Context;
use crate::report::{Meter, Stopwatch};
use crate::ring::Staging;
use crate::sample::Description;

/// Tiny samples are claimed in runs of about this long, so that claiming and timing cost little.
const RUN_TIME: Duration = Duration::from_micros(100);
const MAX_RUN_LEN: usize = 64;

pub(crate) struct Worker {
    pub context: Context,
    pub staging: Staging,
    pub description: Description,
    pub stopwatch: Stopwatch,
    number: usize,
    meter: Arc<Meter>,
    /// By kind of pass.
    run_lens: [usize; 2],
}

impl Worker {
    pub fn new(number: usize, context: Context, meter: Arc<Meter>) -> Self {
        let (staging, description) = Default::default();
        let stopwatch = Stopwatch::new(meter.trace.is_some());
        Self { context, staging, description, stopwatch, number, meter, run_lens: [1; 2] }
    }

    pub(super) fn run_len(&self, kind: PassKind) -> usize {
        self.run_lens[kind as usize]
    }

    /// Does a run of `rows` rows, and sets the next run's length by how long it took.
    pub(super) fn time_run<T>(
        &mut self,
        kind: PassKind,
        batch: u64,
        rows: usize,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.stopwatch.start_run(batch, rows);
        let result = run(self);
        let fitting = RUN_TIME.as_nanos() * rows as u128 / self.stopwatch.end_run().as_nanos().max(1);
        let run_len = &mut self.run_lens[kind as usize];
        *run_len = (fitting as usize).clamp(1, (*run_len * 2).min(MAX_RUN_LEN));
        result
    }

    pub(super) fn forget_pace(&mut self) {
        self.run_lens = [1; 2];
    }

    pub(super) fn publish_times(&mut self) {
        self.meter.add_work(self.number, self.stopwatch.take_tally());
    }
}

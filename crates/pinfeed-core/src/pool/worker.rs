//! What one worker keeps from sample to sample.

use std::time::Duration;

use pinfeed_batch::internal::Description;

use crate::Context;
use crate::meter::Stopwatch;

/// Tiny samples are claimed in runs of about this long, so that claiming and timing cost little.
const RUN_TIME: Duration = Duration::from_micros(100);
const MAX_RUN_LEN: usize = 64;

/// The kinds of task, whose rows take different times.
#[derive(Clone, Copy)]
pub(crate) enum TaskKind {
    Load,
    Write,
}

pub(crate) struct Worker {
    pub context: Context,
    pub description: Description,
    /// Those of the run that is being loaded.
    pub indices: Vec<usize>,
    pub stopwatch: Stopwatch,
    /// By kind of task.
    run_lens: [usize; 2],
}

impl Worker {
    pub fn new(context: Context, stopwatch: Stopwatch) -> Self {
        Self {
            context,
            description: Description::default(),
            indices: Vec::new(),
            stopwatch,
            run_lens: [1; 2],
        }
    }

    /// How many rows it claims at once.
    pub fn run_len(&self, kind: TaskKind) -> usize {
        self.run_lens[kind as usize]
    }

    /// Does a run of `rows` rows, and sets the next run's length by how long it took.
    pub(super) fn time_run<T>(
        &mut self,
        kind: TaskKind,
        batch: u64,
        rows: usize,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.stopwatch.start_run(batch, rows);
        let result = run(self);
        let (spent, run_len) =
            (self.stopwatch.end_run().as_nanos() as u64, &mut self.run_lens[kind as usize]);
        // A run that timed no stage says nothing of the pace.
        if let Some(fitting) = (RUN_TIME.as_nanos() as u64 * rows as u64).checked_div(spent) {
            *run_len = (fitting as usize).clamp(1, (*run_len * 2).min(MAX_RUN_LEN));
        }
        result
    }

    pub(super) fn forget_pace(&mut self) {
        self.run_lens = [1; 2];
    }
}

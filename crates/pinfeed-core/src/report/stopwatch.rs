//! Timing a worker's stages, at a cost that tiny samples can bear.
//!
//! A run's stages are timed as wholes. Reading is told from mapping on each run's first sample, and
//! a slow sample in the middle of a run is noticed by a coarse clock.

use std::time::{Duration, Instant};

use crate::{Context, os};

/// In a run of several samples, a shorter lap says nothing about any one of them.
const NOTICEABLE: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    /// `get` and `map`.
    Load,
    Write,
}

/// The time that a worker has spent since it last published.
#[derive(Default)]
pub(crate) struct Tally {
    pub read: Duration,
    pub user_code: Duration,
    pub write: Duration,
    /// The longest time on one sample, and its index.
    pub slowest: Option<(Duration, usize)>,
}

pub(crate) struct Stopwatch {
    tally: Tally,
    is_single: bool,
    run_began: Instant,
    stage_began: Instant,
    lap_began: Instant,
    tick: os::Tick,
    /// The share of reading in the load of the run's first sample. `None` until that is known.
    read_share: Option<f64>,
}

impl Default for Stopwatch {
    fn default() -> Self {
        let now = Instant::now();
        let tick = os::coarse_tick();
        Self {
            tally: Tally::default(),
            is_single: true,
            run_began: now,
            stage_began: now,
            lap_began: now,
            tick,
            read_share: None,
        }
    }
}

impl Stopwatch {
    pub fn start_run(&mut self, rows: usize) {
        *self = Self { tally: std::mem::take(&mut self.tally), is_single: rows == 1, ..Self::default() };
    }

    /// How long the run took, up to the end of its last stage.
    pub fn end_run(&self) -> Duration {
        self.stage_began.saturating_duration_since(self.run_began)
    }

    #[inline]
    pub fn start_load(&mut self, context: &mut Context) {
        context.read_ended = self.read_share.is_none().then_some(None);
    }

    #[inline]
    pub fn end_load(&mut self, index: usize, context: &mut Context) {
        if let Some(read_ended) = context.read_ended.take() {
            let now = Instant::now();
            let (read, whole) = (read_ended.unwrap_or(now) - self.stage_began, now - self.stage_began);
            self.read_share = Some(if whole.is_zero() { 1.0 } else { read.div_duration_f64(whole) });
        }
        self.end_sample(index);
    }

    /// Ends a stage's work on one sample. A run's only sample is timed across its stages.
    #[inline]
    pub fn end_sample(&mut self, index: usize) {
        if self.is_single {
            return self.note(self.run_began.elapsed(), index);
        }
        let tick = os::coarse_tick();
        if tick != self.tick {
            let now = Instant::now();
            let lap = now.saturating_duration_since(self.lap_began);
            (self.tick, self.lap_began) = (tick, now);
            if lap >= NOTICEABLE {
                self.note(lap, index);
            }
        }
    }

    pub fn end_stage(&mut self, stage: Stage) {
        let now = Instant::now();
        let time = now.saturating_duration_since(std::mem::replace(&mut self.stage_began, now));
        match stage {
            Stage::Load => {
                let read = time.mul_f64(self.read_share.unwrap_or(1.0)).min(time);
                self.tally.read += read;
                self.tally.user_code += time - read;
            }
            Stage::Write => self.tally.write += time,
        }
    }

    /// Runs `wait`, whose time belongs to no sample and no stage.
    pub fn aside<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.set_apart(wait).0
    }

    /// Runs the user's code for a whole batch.
    pub fn user_code<T>(&mut self, code: impl FnOnce() -> T) -> T {
        let (result, time) = self.set_apart(code);
        self.tally.user_code += time;
        result
    }

    pub fn take_tally(&mut self) -> Tally {
        std::mem::take(&mut self.tally)
    }

    fn set_apart<T>(&mut self, call: impl FnOnce() -> T) -> (T, Duration) {
        let began = Instant::now();
        let result = call();
        let time = began.elapsed();
        for mark in [&mut self.run_began, &mut self.stage_began, &mut self.lap_began] {
            *mark += time;
        }
        (result, time)
    }

    fn note(&mut self, time: Duration, index: usize) {
        self.tally.slowest = self.tally.slowest.max(Some((time, index)));
    }
}

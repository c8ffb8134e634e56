//! Timing a worker's stages, at a cost that tiny samples can bear.
//!
//! A run's stages are timed as wholes. Reading is told from mapping on each run's first sample, and
//! a slow sample in the middle of a run is noticed by a coarse clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Meter;
use super::trace::{Event, Track};
use super::worker::{Work, WorkerMeter};
use crate::{Context, os};

/// In a run of several samples, a shorter lap says nothing about any one of them.
const NOTICEABLE: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    /// `get_many`.
    Fetch,
    /// `get` and `map`.
    Load,
    Write,
}

pub(crate) struct Stopwatch {
    meter: Arc<Meter>,
    worker: usize,
    work: Work,
    /// Those not yet published. Empty unless there is a trace.
    events: Vec<Event>,
    run: TimedRun,
}

struct TimedRun {
    batch: u64,
    rows: usize,
    /// The sample that was worked on last.
    index: usize,
    /// The time in the stages that have ended.
    spent: Duration,
    stage_began: Instant,
    lap_began: Instant,
    tick: os::Tick,
    /// The share of reading in the load of the run's first sample. `None` until that is known.
    read_share: Option<f64>,
    /// The share of decoding in it, which the user's code may ask for.
    decode_share: f64,
}

impl TimedRun {
    fn start(batch: u64, rows: usize) -> Self {
        let (now, tick) = (Instant::now(), os::coarse_tick());
        Self {
            batch,
            rows,
            index: 0,
            spent: Duration::ZERO,
            stage_began: now,
            lap_began: now,
            tick,
            read_share: None,
            decode_share: 0.0,
        }
    }
}

impl Stopwatch {
    pub fn new(meter: Arc<Meter>, worker: usize) -> Self {
        Self { meter, worker, work: Work::default(), events: Vec::new(), run: TimedRun::start(0, 0) }
    }

    /// Runs `code` for the sample `index`, where a timeout can see it.
    #[inline]
    pub fn inside<T>(&self, batch: u64, row: usize, index: usize, code: impl FnOnce() -> T) -> T {
        let own = self.own_meter();
        own.enter_sample(batch, row, index);
        let result = code();
        own.leave_sample();
        result
    }

    pub fn start_run(&mut self, batch: u64, rows: usize) {
        self.run = TimedRun::start(batch, rows);
    }

    /// How long the run's stages took.
    pub fn end_run(&mut self) -> Duration {
        if self.run.rows == 1 && !self.run.spent.is_zero() {
            self.note_slow(self.run.spent);
        }
        self.publish();
        self.run.spent
    }

    #[inline]
    pub fn start_load(&mut self, context: &mut Context) {
        context.read_ended = self.run.read_share.is_none().then_some(None);
    }

    #[inline]
    pub fn end_load(&mut self, index: usize, context: &mut Context) {
        if let Some(read_ended) = context.read_ended.take() {
            let (began, now) = (self.run.stage_began, Instant::now());
            let (read, whole) = (read_ended.unwrap_or(now) - began, now - began);
            self.run.read_share = Some(if whole.is_zero() { 1.0 } else { read.div_duration_f64(whole) });
            let decode = std::mem::take(&mut context.decode_time);
            self.run.decode_share = if whole.is_zero() { 0.0 } else { decode.div_duration_f64(whole) };
        }
        self.end_sample(index);
    }

    /// Ends a stage's work on one sample.
    #[inline]
    pub fn end_sample(&mut self, index: usize) {
        self.run.index = index;
        let tick = os::coarse_tick();
        if tick != self.run.tick {
            let now = Instant::now();
            let lap = now - std::mem::replace(&mut self.run.lap_began, now);
            self.run.tick = tick;
            if lap >= NOTICEABLE {
                self.note_slow(lap);
            }
        }
    }

    pub fn end_stage(&mut self, stage: Stage) {
        let ended = Instant::now();
        let began = std::mem::replace(&mut self.run.stage_began, ended);
        let time = ended - began;
        self.run.spent += time;
        match stage {
            Stage::Fetch => {
                self.work.read += time;
                self.trace("read", began, ended);
            }
            Stage::Load => {
                let read = time.mul_f64(self.run.read_share.unwrap_or(1.0)).min(time);
                let decode = time.mul_f64(self.run.decode_share).min(time - read);
                self.work.read += read;
                self.work.user_code += time - read - decode;
                self.work.write += decode;
                self.trace("read", began, began + read);
                self.trace("user_code", began + read, ended - decode);
                if !decode.is_zero() {
                    self.trace("decode", ended - decode, ended);
                }
            }
            Stage::Write => {
                self.work.write += time;
                self.trace("decode", began, ended);
            }
        }
    }

    /// Runs `wait` in the middle of writing. Its time is the device's, and no sample's or stage's.
    pub fn wait_for_slot<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.end_stage(Stage::Write);
        let (result, ended) = (wait(), Instant::now());
        self.trace("slot", self.run.stage_began, ended);
        (self.run.stage_began, self.run.lap_began) = (ended, ended);
        result
    }

    /// Runs the user's code for a whole batch, outside any run.
    pub fn user_code<T>(&mut self, code: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let (result, ended) = (code(), Instant::now());
        self.work.user_code += ended - began;
        self.trace("user_code", began, ended);
        self.publish();
        result
    }

    /// Runs a lane of a stream, outside any run. `code` gives the time that it spent reading.
    pub fn lane(&mut self, context: &mut Context, code: impl FnOnce(&mut Context) -> Duration) {
        let began = Instant::now();
        context.read_ended = Some(None);
        let (read, ended) = (code(context), Instant::now());
        context.read_ended = None;
        let decode = std::mem::take(&mut context.decode_time);
        self.work.read += read;
        self.work.write += decode;
        self.work.user_code += (ended - began).saturating_sub(read + decode);
        if self.meter.trace.is_some() {
            self.events.push(Event { name: "lane", began, ended, batch: None, samples: None });
        }
        self.publish();
    }

    #[inline]
    fn own_meter(&self) -> &WorkerMeter {
        &self.meter.workers[self.worker]
    }

    fn publish(&mut self) {
        self.own_meter().publish_times(&self.work);
        if let Some(trace) = &self.meter.trace {
            trace.add(Track::Worker(self.worker), self.events.drain(..));
        }
    }

    fn note_slow(&mut self, time: Duration) {
        if self.work.is_among_slowest(time) {
            self.work.note_slow(time, self.run.index);
            self.own_meter().publish_slowest(&self.work);
        }
    }

    fn trace(&mut self, name: &'static str, began: Instant, ended: Instant) {
        if self.meter.trace.is_some() {
            let TimedRun { batch, rows, index, .. } = self.run;
            self.events.push(Event { name, began, ended, batch: Some(batch), samples: Some((rows, index)) });
        }
    }
}

//! The running totals behind a report.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use parking_lot::Mutex;

use super::memory::History;
use super::stopwatch::Tally;
use super::trace::Event;
use super::{Span, Trace, Track};
use crate::{Fault, Result, os};

/// How many of the slowest samples are kept.
const SLOWEST: usize = 5;

/// How many faults are listed. All are counted.
const LISTED_FAULTS: usize = 1000;

/// Shared by a loader's threads. Each adds to it once a batch, never once a sample.
pub(crate) struct Meter {
    pub work: Mutex<Work>,
    pub steps: Mutex<Steps>,
    pub memory: Mutex<History>,
    pub trace: Option<Trace>,
    pub(super) cpu_at_start: Duration,
}

/// What the workers have done.
#[derive(Clone, Default)]
pub(crate) struct Work {
    pub read: Duration,
    pub user_code: Duration,
    pub write: Duration,
    /// Times and indices, slowest first, each sample once.
    pub slowest: Vec<(Duration, usize)>,
    pub warnings: Vec<String>,
}

/// What the loop has seen.
#[derive(Clone)]
pub(crate) struct Steps {
    pub batches: u64,
    pub samples: u64,
    /// The time for which an iteration has been under way.
    pub elapsed: Duration,
    /// All time in `next()`.
    pub waited: Duration,
    /// The part of it in which a stream had not yet produced the step's items.
    pub waited_for_stream: Duration,
    pub first_wait: Option<Duration>,
    /// In nanoseconds.
    pub later_waits: Histogram<u64>,
    /// Including those of the run that this one resumes.
    pub fault_count: u64,
    pub faults: Vec<Fault>,
    /// The number of the batch delivered last, for the trace.
    last_batch: Option<u64>,
}

impl Meter {
    pub fn new(trace: Option<Trace>) -> Self {
        let steps = Steps {
            batches: 0,
            samples: 0,
            elapsed: Duration::ZERO,
            waited: Duration::ZERO,
            waited_for_stream: Duration::ZERO,
            first_wait: None,
            later_waits: Histogram::new_with_max(u64::MAX, 2).expect("these bounds are valid"),
            fault_count: 0,
            faults: Vec::new(),
            last_batch: None,
        };
        let (work, memory) = Default::default();
        Self { work, steps: Mutex::new(steps), memory, trace, cpu_at_start: os::process_cpu() }
    }

    pub fn add_work(&self, worker: usize, tally: Tally) {
        if let Some(trace) = &self.trace {
            trace.add(Track::Worker(worker), tally.events);
        }
        let mut work = self.work.lock();
        work.read += tally.read;
        work.user_code += tally.user_code;
        work.write += tally.write;
        if let Some((time, index)) = tally.slowest {
            match work.slowest.iter_mut().find(|(_, listed)| *listed == index) {
                Some((listed, _)) => *listed = time.max(*listed),
                None => work.slowest.push((time, index)),
            }
            work.slowest.sort_unstable_by(|a, b| b.cmp(a));
            work.slowest.truncate(SLOWEST);
        }
    }

    pub fn add_step(&self, batch: Option<u64>, samples: usize, faults: Vec<Fault>) {
        let mut steps = self.steps.lock();
        steps.batches += 1;
        steps.last_batch = batch;
        steps.samples += samples as u64;
        steps.fault_count += faults.len() as u64;
        let room = LISTED_FAULTS - steps.faults.len();
        steps.faults.extend(faults.into_iter().take(room));
    }

    /// Adds a copy to `device` to the trace.
    pub fn trace_copy(&self, device: usize, began: Instant, ended: Instant) {
        if let Some(trace) = &self.trace {
            trace
                .add(Track::Copy(device), [Event { name: "copy", began, ended, batch: None, samples: None }]);
        }
    }
}

/// Divides the time of an iteration between the loop's own code and its waits in `next()`.
pub(crate) struct LoopClock<'a> {
    meter: &'a Meter,
    returned: Instant,
    /// The batch that the loop is working on.
    batch: Option<u64>,
}

impl<'a> LoopClock<'a> {
    pub fn start(meter: &'a Meter) -> Self {
        Self { meter, returned: Instant::now(), batch: None }
    }

    pub fn time_next<T>(&mut self, next: impl FnOnce() -> Option<Result<T>>) -> Option<Result<T>> {
        let called = self.end_model_step();
        let _span = Span::Next.enter();
        let item = next();
        self.returned = Instant::now();

        let waited = self.returned - called;
        let mut steps = self.meter.steps.lock();
        steps.elapsed += waited;
        steps.waited += waited;
        self.batch = steps.last_batch.take();
        match steps.first_wait {
            _ if self.batch.is_none() => {}
            None => steps.first_wait = Some(waited),
            Some(_) => steps.later_waits.saturating_record(waited.as_nanos() as u64),
        }
        drop(steps);
        self.trace("wait", called, self.returned);
        self.meter.trace.iter().for_each(Trace::flush);
        item
    }

    fn end_model_step(&mut self) -> Instant {
        let now = Instant::now();
        self.meter.steps.lock().elapsed += now - self.returned;
        if self.batch.is_some() {
            self.trace("model", self.returned, now);
        }
        now
    }

    fn trace(&self, name: &'static str, began: Instant, ended: Instant) {
        if let Some(trace) = &self.meter.trace {
            trace.add(Track::Loop, [Event { name, began, ended, batch: self.batch, samples: None }]);
        }
    }
}

impl Drop for LoopClock<'_> {
    fn drop(&mut self) {
        self.end_model_step();
    }
}

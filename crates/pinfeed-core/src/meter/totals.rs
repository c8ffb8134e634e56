//! The totals of one loader.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use parking_lot::Mutex;

use super::trace::{Event, Trace, Track};
use super::warnings::Warnings;
use super::worker::{Work, WorkerMeter};
use crate::{Fault, os};

/// How many faults are listed. All are counted.
const LISTED_FAULTS: usize = 1000;

/// The figures of one loader.
pub(crate) struct Meter {
    pub(super) workers: Box<[WorkerMeter]>,
    pub steps: Mutex<Steps>,
    pub warnings: Warnings,
    pub trace: Option<Trace>,
    pub cpu_at_start: Duration,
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
    pub(super) last_batch: Option<u64>,
}

impl Steps {
    pub fn add_faults(&mut self, faults: Vec<Fault>) {
        self.fault_count += faults.len() as u64;
        let room = LISTED_FAULTS - self.faults.len();
        self.faults.extend(faults.into_iter().take(room));
    }
}

impl Meter {
    pub fn new(workers: usize, trace: Option<Trace>, is_quiet: bool) -> Self {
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
        let workers = (0..workers.max(1)).map(|_| WorkerMeter::default()).collect();
        Self {
            workers,
            steps: Mutex::new(steps),
            warnings: Warnings::new(is_quiet),
            trace,
            cpu_at_start: os::process_cpu(),
        }
    }

    /// What all workers have done.
    pub fn work(&self) -> Work {
        let mut sum = Work::default();
        self.workers.iter().for_each(|worker| worker.add_to(&mut sum));
        sum
    }

    /// The first sample of `batch` that a worker is inside now. Rows start in order, so it has been there longest.
    pub fn busy_sample(&self, batch: u64) -> Option<usize> {
        self.workers.iter().filter_map(|worker| worker.sample_of(batch)).min().map(|(_, index)| index)
    }

    pub fn add_step(&self, batch: Option<u64>, samples: usize, faults: Vec<Fault>) {
        let mut steps = self.steps.lock();
        steps.batches += 1;
        steps.last_batch = batch;
        steps.samples += samples as u64;
        steps.add_faults(faults);
    }

    /// Adds a copy to `device` to the trace.
    pub fn trace_copy(&self, device: usize, began: Instant, ended: Instant) {
        if let Some(trace) = &self.trace {
            trace
                .add(Track::Copy(device), [Event { name: "copy", began, ended, batch: None, samples: None }]);
        }
    }
}

//! The report: where a loader's time has gone.

mod meter;
mod stopwatch;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use meter::Meter;
use serde::{Deserialize, Serialize};
pub(crate) use stopwatch::{Stage, Stopwatch};

use crate::Fault;
use crate::extension::ExtensionUsage;
use crate::ring::RingUsage;

/// What a loader has done so far, and what it cost. Print it, or serialise it with serde.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Steps delivered.
    pub batches: u64,
    /// Samples delivered.
    pub samples: u64,
    /// Seconds for which an iteration has been under way. Pauses between iterations do not count.
    pub elapsed_s: f64,
    /// `samples` over `elapsed_s`.
    pub samples_per_s: f64,
    /// The share of `elapsed_s` that the loop spent waiting for a batch.
    pub wait_fraction: f64,
    /// The number of worker threads.
    pub workers: usize,
    /// Time in each stage.
    pub stages: Stages,
    /// The samples that took longest, slowest first.
    pub slowest: Vec<SlowSample>,
    /// How many bad samples this rank has skipped or replaced, before a resume too.
    pub fault_count: u64,
    /// The first 1,000 of those that this loader met.
    pub faults: Vec<Fault>,
    /// Events that sources count, such as hits in a cache.
    pub counts: BTreeMap<String, u64>,
    /// What deserves a look, though it did not stop the run.
    pub warnings: Vec<String>,
}

/// Seconds in each stage, summed over the workers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stages {
    /// In the data set's `get`.
    pub read_s: f64,
    /// In `map` and `map_batch`.
    pub user_code_s: f64,
    /// Writing fields into their batch: decoding, resizing and normalising.
    pub decode_s: f64,
    /// Copying batches to a GPU.
    pub copy_s: f64,
}

/// A sample that took long.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SlowSample {
    /// Its index in the data set or stream.
    pub index: usize,
    /// Its name, if the data set gives one.
    pub name: Option<String>,
    /// The longest that it has taken.
    pub seconds: f64,
}

impl Report {
    pub(crate) fn new(
        meter: &Meter,
        workers: usize,
        rings: &[RingUsage],
        extensions: Vec<ExtensionUsage>,
        name: impl Fn(usize) -> Option<String>,
    ) -> Self {
        let work = meter.work.lock().clone();
        let steps = meter.steps.lock().clone();
        let elapsed_s = steps.elapsed.as_secs_f64();
        let per_second = |amount: f64| if elapsed_s > 0.0 { amount / elapsed_s } else { 0.0 };
        let slow = |&(time, index): &(std::time::Duration, usize)| SlowSample {
            index,
            name: name(index),
            seconds: time.as_secs_f64(),
        };
        Self {
            batches: steps.batches,
            samples: steps.samples,
            elapsed_s,
            samples_per_s: per_second(steps.samples as f64),
            wait_fraction: per_second(steps.waited.as_secs_f64()),
            workers,
            stages: Stages {
                read_s: work.read.as_secs_f64(),
                user_code_s: work.user_code.as_secs_f64(),
                decode_s: work.write.as_secs_f64(),
                copy_s: rings.iter().map(|ring| ring.copy_time.as_secs_f64()).sum(),
            },
            slowest: work.slowest.iter().map(slow).collect(),
            fault_count: steps.fault_count,
            faults: steps.faults,
            counts: extensions
                .iter()
                .flat_map(|usage| &usage.counts)
                .map(|&(name, count)| (name.into(), count))
                .collect(),
            warnings: extensions.into_iter().flat_map(|usage| usage.warnings).chain(work.warnings).collect(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stages { read_s, user_code_s, decode_s, copy_s } = self.stages;
        writeln!(
            f,
            "{:.0} samples/s; the loop waited {:.1}% of {:.1} s",
            self.samples_per_s,
            100.0 * self.wait_fraction,
            self.elapsed_s
        )?;
        write!(
            f,
            "read {read_s:.2} s, user code {user_code_s:.2} s, decode {decode_s:.2} s, copy {copy_s:.2} s"
        )?;
        if self.fault_count > 0 {
            write!(f, "\n{} bad samples", self.fault_count)?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}

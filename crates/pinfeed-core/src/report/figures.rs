//! The report's figures, and how they are drawn from the meter.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::judge::{Facts, judge};
use super::memory::{Held, History, Memory};
use crate::extension::ExtensionUsage;
use crate::meter::{Meter, Trace};
use crate::{Fault, SourceShare, Verdict, os};

/// What a loader has done so far, what it cost, and what limits it. Print it, or serialise it with serde.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// What limits the loop.
    pub verdict: Verdict,
    /// The one change most likely to help.
    pub advice: String,
    /// Steps delivered.
    pub batches: u64,
    /// Samples delivered.
    pub samples: u64,
    /// Seconds for which an iteration has been under way. Pauses between iterations do not count.
    pub elapsed_s: f64,
    /// `samples` over `elapsed_s`.
    pub samples_per_s: f64,
    /// The share of `elapsed_s` in which the model had no batch to work on.
    ///
    /// On a GPU this is how long its compute stream stood idle, as a host that runs ahead of the GPU
    /// also waits in `next()` without starving it. Elsewhere it is [`Waits::fraction`].
    pub wait_fraction: f64,
    /// How long the loop's thread spent in `next()`.
    pub waits: Waits,
    /// Time in each stage.
    pub stages: Stages,
    /// The number of worker threads.
    pub workers: usize,
    /// The CPU time of the workers, in seconds. With none, that of the loading on the loop's thread.
    /// It is 0 where the system does not tell.
    pub worker_cpu_s: f64,
    /// The CPU time of the whole process since the loader was built, in seconds.
    pub process_cpu_s: f64,
    /// The samples that took longest, slowest first.
    pub slowest: Vec<SlowSample>,
    /// Memory: the loader's, and the rest of the process's.
    pub memory: Memory,
    /// How many bad samples this rank has skipped or replaced, before a resume too.
    pub fault_count: u64,
    /// The first 1,000 of those that this loader met.
    pub faults: Vec<Fault>,
    /// Events that sources count, such as hits in a cache.
    pub counts: BTreeMap<String, u64>,
    /// What a mixture has drawn of each of its sources, in the epoch of the last batch.
    #[serde(default)]
    pub sources: Vec<SourceShare>,
    /// What deserves a look, though it did not stop the run. Each kind is also printed on stderr, once.
    pub warnings: Vec<String>,
}

/// The time that the loop's thread spent in `next()`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waits {
    /// Its share of [`Report::elapsed_s`].
    pub fraction: f64,
    /// The wait for the first batch, in seconds.
    pub first_s: f64,
    /// The median wait for a later batch, to within 1%.
    pub p50_s: f64,
    /// The wait that 99% of later batches stayed within, to within 1%.
    pub p99_s: f64,
    /// The longest wait for a later batch, to within 1%.
    pub worst_s: f64,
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
        history: &History,
        facts: Facts,
        name: impl Fn(usize) -> Option<String>,
    ) -> Self {
        let work = meter.work();
        let steps = meter.steps.lock().clone();
        let (verdict, advice) = judge(&work, &steps, &facts);
        let (memory, leak) = history.summarise(&Held::by(&facts.rings, &facts.extensions));

        let elapsed_s = steps.elapsed.as_secs_f64();
        let per_second = |amount: f64| if elapsed_s > 0.0 { amount / elapsed_s } else { 0.0 };
        let later_wait =
            |quantile| Duration::from_nanos(steps.later_waits.value_at_quantile(quantile)).as_secs_f64();
        let slow = |&(time, index): &(Duration, usize)| SlowSample {
            index,
            name: name(index),
            seconds: time.as_secs_f64(),
        };
        let counts = facts.extensions.iter().flat_map(|usage| &usage.counts);
        Self {
            verdict,
            advice,
            batches: steps.batches,
            samples: steps.samples,
            elapsed_s,
            samples_per_s: per_second(steps.samples as f64),
            wait_fraction: per_second(facts.device_wait().unwrap_or(steps.waited).as_secs_f64()).min(1.0),
            waits: Waits {
                fraction: per_second(steps.waited.as_secs_f64()),
                first_s: steps.first_wait.unwrap_or_default().as_secs_f64(),
                p50_s: later_wait(0.5),
                p99_s: later_wait(0.99),
                worst_s: later_wait(1.0),
            },
            stages: Stages {
                read_s: work.read.as_secs_f64(),
                user_code_s: work.user_code.as_secs_f64(),
                decode_s: work.write.as_secs_f64(),
                copy_s: facts.rings.iter().map(|ring| ring.copy_time).sum::<Duration>().as_secs_f64(),
            },
            workers: facts.workers,
            worker_cpu_s: facts.worker_cpu.map_or(0.0, |cpu| (cpu.user + cpu.system).as_secs_f64()),
            process_cpu_s: os::process_cpu().saturating_sub(meter.cpu_at_start).as_secs_f64(),
            slowest: work.slowest.iter().map(slow).collect(),
            memory,
            fault_count: steps.fault_count,
            faults: steps.faults,
            counts: counts.map(|&(name, count)| (name.into(), count)).collect(),
            sources: Vec::new(),
            warnings: Self::warnings(meter, facts.extensions, leak),
        }
    }

    /// All that the loader warns of now. Whatever is new goes to stderr too.
    pub(crate) fn warnings(
        meter: &Meter,
        extensions: Vec<ExtensionUsage>,
        leak: Option<String>,
    ) -> Vec<String> {
        let has_run = meter.steps.lock().batches > 0;
        let of_extensions = extensions.into_iter().filter(|_| has_run).flat_map(|usage| usage.warnings);
        let trace = meter.trace.as_ref().and_then(Trace::warning);
        meter.warnings.with(
            of_extensions.chain(leak.map(|text| ("leak", text))).chain(trace.map(|text| ("trace", text))),
        )
    }
}

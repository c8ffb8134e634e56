//! The running totals behind a report.

use std::time::Duration;

use parking_lot::Mutex;

use super::stopwatch::Tally;
use crate::Fault;

/// How many of the slowest samples are kept.
const SLOWEST: usize = 5;

/// How many faults are listed. All are counted.
const LISTED_FAULTS: usize = 1000;

/// Shared by a loader's threads. Each adds to it once a batch, never once a sample.
#[derive(Default)]
pub(crate) struct Meter {
    pub work: Mutex<Work>,
    pub steps: Mutex<Steps>,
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
#[derive(Clone, Default)]
pub(crate) struct Steps {
    pub batches: u64,
    pub samples: u64,
    /// The time for which an iteration has been under way.
    pub elapsed: Duration,
    pub waited: Duration,
    /// Including those of the run that this one resumes.
    pub fault_count: u64,
    pub faults: Vec<Fault>,
}

impl Meter {
    pub fn add_work(&self, tally: Tally) {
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

    pub fn add_step(&self, samples: usize, faults: Vec<Fault>) {
        let mut steps = self.steps.lock();
        steps.batches += 1;
        steps.samples += samples as u64;
        steps.fault_count += faults.len() as u64;
        let room = LISTED_FAULTS - steps.faults.len();
        steps.faults.extend(faults.into_iter().take(room));
    }

    /// Adds the loop's time on one step: in its own code, and then waiting in `next()`.
    pub fn add_loop_time(&self, away: Duration, waited: Duration) {
        let mut steps = self.steps.lock();
        steps.elapsed += away + waited;
        steps.waited += waited;
    }
}

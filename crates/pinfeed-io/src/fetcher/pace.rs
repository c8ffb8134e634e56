//! Telling whether a network's file system is slow enough for the fetcher to pay.

use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use pinfeed_core::internal::is_passing;

use super::Job;

/// A read from the page cache takes less than this, and 1 ns for each byte.
const QUICK: Duration = Duration::from_micros(300);

/// Each quick read adds 1 to the score, up to this, and each slow one takes `PENALTY`.
const TOP: u32 = 128;
const PENALTY: u32 = 8;

/// How long the fetcher's threads wait before each further try.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_secs(2)];

/// Threads that race here only change which reads are planned.
#[derive(Debug, Default)]
pub struct Pace(AtomicU32);

impl Pace {
    pub fn is_worth_planning(&self) -> bool {
        self.0.load(Relaxed) < TOP / 2
    }

    /// Reads stay with the fetcher for a while after planning has stopped, to take what it holds.
    pub fn may_be_planned(&self) -> bool {
        self.0.load(Relaxed) < TOP
    }

    pub fn time<T>(
        &self,
        read: impl FnOnce() -> io::Result<T>,
        len: impl FnOnce(&T) -> usize,
    ) -> io::Result<T> {
        let (began, value) = (Instant::now(), read()?);
        let score = self.0.load(Relaxed);
        if began.elapsed() > QUICK + Duration::from_nanos(len(&value) as u64) {
            self.0.store(score.saturating_sub(PENALTY), Relaxed);
        } else if score < TOP {
            self.0.store(score + 1, Relaxed);
        }
        Ok(value)
    }

    /// Tries `read` again after an error that may pass, on a fetcher's thread. A worker has its own policy.
    pub fn retrying<T>(job: &Job<'_>, read: impl Fn() -> io::Result<T>) -> io::Result<T> {
        let may_wait = || thread::current().name() == Some(super::THREAD_NAME) && !(job.is_cancelled)();
        for pause in PAUSES {
            match read() {
                Err(error) if is_passing(&error) && may_wait() => thread::sleep(pause),
                outcome => return outcome,
            }
            job.cost.retries.fetch_add(1, Relaxed);
        }
        read()
    }
}

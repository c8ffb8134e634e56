//! Read-ahead that costs next to nothing while the data is cached.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The run of cached samples after which skipping starts. Data that is partly cached seldom gives one.
const TRUSTED_RUN: usize = 64;

/// The most samples skipped between two probes, and so missed when the cached data ends.
const MAX_SKIP: usize = 511;

/// Decides which of the coming samples are worth a system call.
///
/// While samples miss the cache, all are fetched. While they hit, ever fewer are probed.
#[derive(Debug, Default)]
pub struct ReadAhead {
    /// Probes that have hit since the last miss. Callers that race here only change which samples are probed.
    hits: AtomicUsize,
    /// Samples to pass over before the next probe.
    skip: AtomicUsize,
}

impl ReadAhead {
    /// Calls `fetch` on some or all of `samples`. It starts a read, and says whether the data was cached.
    pub fn run<T>(&self, samples: impl IntoIterator<Item = T>, mut fetch: impl FnMut(T) -> bool) {
        let (mut hits, mut skip) = (self.hits.load(Relaxed), self.skip.load(Relaxed));
        for sample in samples {
            if skip > 0 {
                skip -= 1;
                continue;
            }
            hits = if fetch(sample) { (hits + 1).min(TRUSTED_RUN + MAX_SKIP) } else { 0 };
            skip = hits.saturating_sub(TRUSTED_RUN);
        }
        self.hits.store(hits, Relaxed);
        self.skip.store(skip, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples that are fetched out of a million, given in batches.
    fn fetched(is_cached: impl Fn(usize) -> bool) -> Vec<usize> {
        let (read_ahead, mut fetched) = (ReadAhead::default(), Vec::new());
        for start in (0..1_000_000).step_by(100) {
            read_ahead.run(start..start + 100, |sample| {
                fetched.push(sample);
                is_cached(sample)
            });
        }
        fetched
    }

    #[test]
    fn cached_samples_are_seldom_probed() {
        assert!(fetched(|_| true).len() < 2500);
    }

    #[test]
    fn partly_cached_samples_are_all_fetched() {
        assert_eq!(fetched(|sample| sample % 20 != 0).len(), 1_000_000);
    }

    #[test]
    fn fetching_resumes_soon_after_the_cached_data_ends() {
        let cold = fetched(|sample| sample < 500_000).iter().filter(|&&sample| sample >= 500_000).count();
        assert!(cold >= 500_000 - MAX_SKIP);
    }
}

//! Lengths in samples or in time.

use std::time::Duration;

/// A length or a position in a [`Sound`](crate::Sound). Transforms take a `usize` or a `Duration` for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SoundLength {
    /// Samples of each channel, at the rate that the sound has after the transforms so far.
    Samples(usize),
    /// A time, which is rounded to the nearest sample.
    Time(Duration),
}

impl SoundLength {
    /// Far above any sound's limit, and low enough to add a few.
    const CEILING: u128 = 1 << 60;

    pub(crate) fn at(self, rate: u32) -> u64 {
        let samples = match self {
            Self::Samples(samples) => samples as u128,
            Self::Time(time) => (time.as_nanos() * u128::from(rate) + 500_000_000) / 1_000_000_000,
        };
        samples.min(Self::CEILING) as u64
    }
}

impl From<usize> for SoundLength {
    fn from(samples: usize) -> Self {
        Self::Samples(samples)
    }
}

impl From<Duration> for SoundLength {
    fn from(time: Duration) -> Self {
        Self::Time(time)
    }
}

//! A replay buffer's options.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use pinfeed_core::{Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::items::Items;
use crate::pace::Pace;
use crate::priority::{MAX_ALPHA, check_beta};
use crate::{Replay, ReplayWriter};

const MAX_CAPACITY: usize = 1 << 30;

/// The options of a [`Replay`] of `T`. A mistake in one is reported by [`build`](Self::build).
#[must_use = "a builder does nothing until `build` is called"]
pub struct ReplayBuilder<T> {
    capacity: usize,
    alpha: Option<f64>,
    beta: f64,
    pace: Pace,
    seed: u64,
    item: PhantomData<fn() -> T>,
}

impl<T> Replay<T> {
    /// Starts to build a buffer that keeps the newest `capacity` items.
    pub fn builder(capacity: usize) -> ReplayBuilder<T> {
        let pace = Pace { min_fill: 1, samples_per_insert: None, lead: 256 };
        ReplayBuilder { capacity, alpha: None, beta: 0.4, pace, seed: 0, item: PhantomData }
    }
}

impl<T> ReplayBuilder<T> {
    /// Draws each item in proportion to its priority to the power `alpha`, which is from 0 to 4 and
    /// usually 0.6. The default is to draw all items equally often.
    pub fn prioritized(mut self, alpha: f64) -> Self {
        self.alpha = Some(alpha);
        self
    }

    /// How far the importance weights undo the priorities: from 0, not at all, to 1, fully.
    ///
    /// The default is 0.4. [`Replay::set_beta`] anneals it.
    pub fn beta(mut self, beta: f64) -> Self {
        self.beta = beta;
        self
    }

    /// Holds the first batch back until the buffer has this many items. The default is 1.
    pub fn min_fill(mut self, items: usize) -> Self {
        self.pace.min_fill = items.max(1) as u64;
        self
    }

    /// Keeps to `ratio` samples for each insert after the minimum fill, by holding back whichever
    /// side is ahead. By default, neither waits for the other.
    ///
    /// Loaders get one step ahead at most, and writers [`max_lead`](Self::max_lead) inserts.
    pub fn samples_per_insert(mut self, ratio: f64) -> Self {
        self.pace.samples_per_insert = Some(ratio);
        self
    }

    /// How many inserts the writers may get ahead of [`samples_per_insert`](Self::samples_per_insert).
    ///
    /// The default is 256. More evens out writers that come in bursts; less keeps the ratio closer.
    pub fn max_lead(mut self, inserts: usize) -> Self {
        self.pace.lead = inserts as u64;
        self
    }

    /// The seed of the draws. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The two ends of an empty buffer: the actors' and the learner's.
    pub fn build(self) -> Result<(ReplayWriter<T>, Replay<T>)> {
        self.check()?;
        let items = Items::new(self.capacity, self.alpha.is_some()).map_err(|cause| {
            Error::new(
                ErrorKind::Device,
                format!("no memory for a replay of {} items: {cause}", self.capacity),
            )
        })?;
        let buffer = Arc::new(Buffer::new(items, self.pace, self.alpha.unwrap_or(0.0), self.beta));
        Ok((ReplayWriter::new(buffer.clone()), Replay::new(buffer, self.seed)))
    }

    fn check(&self) -> Result<()> {
        let (capacity, Pace { min_fill, samples_per_insert, lead }) = (self.capacity, self.pace);
        let problem = match (self.alpha, samples_per_insert) {
            _ if !(1..=MAX_CAPACITY).contains(&capacity) => {
                format!("the replay's capacity is {capacity}; it must be from 1 to {MAX_CAPACITY}")
            }
            _ if min_fill > capacity as u64 => {
                format!("`min_fill` is {min_fill}, which a capacity of {capacity} can never reach")
            }
            _ if lead == 0 => "`max_lead` is 0; it must be at least 1".into(),
            (Some(alpha), _) if !(0.0..=MAX_ALPHA).contains(&alpha) => {
                format!("`prioritized` has an alpha of {alpha}; it must be from 0 to {MAX_ALPHA}")
            }
            (_, Some(ratio)) if !(ratio.is_finite() && ratio > 0.0) => {
                format!("`samples_per_insert` is {ratio}; it must be finite and above 0")
            }
            _ => return check_beta(self.beta),
        };
        Err(Error::argument(problem))
    }
}

impl<T> fmt::Debug for ReplayBuilder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayBuilder").field("capacity", &self.capacity).finish_non_exhaustive()
    }
}

//! What a worker lends to the user's code: the sample's place and generator, and scratch space.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pinfeed_batch::internal::new_scratch;

use crate::extension::Extensions;
use crate::{Rng, Scratch};

/// Where a sample stands in the run, and its random numbers. `map` closures are given one.
///
/// Samples are loaded ahead of the training loop, so whatever varies by epoch must be computed
/// from [`epoch`](Self::epoch) and not from a variable that the loop sets.
pub struct Context {
    pub(crate) epoch: u64,
    pub(crate) index: usize,
    pub(crate) rng: Rng,
    pub(crate) scratch: Scratch,
    /// Set by the pool for a sample whose stages it times, and then by the source once it is read.
    pub(crate) read_ended: Option<Option<Instant>>,
    /// The time that such a sample has spent in [`decoding`].
    pub(crate) decode_time: Duration,
}

impl Context {
    /// A context outside any loader, to try a transform or to test one.
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::new(seed), ..Self::with_scratch(new_scratch(Arc::new(Extensions::default()), None)) }
    }

    pub(crate) fn with_scratch(scratch: Scratch) -> Self {
        Self { epoch: 0, index: 0, rng: Rng::new(0), scratch, read_ended: None, decode_time: Duration::ZERO }
    }

    /// The epoch that the sample belongs to, from 0.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The sample's index in its data set or stream. In `map_batch`, that of the first sample.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The sample's own generator: a function of the seed, the epoch and the sample's position.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// The worker's scratch space.
    #[doc(alias = "worker_init_fn")]
    pub fn scratch(&mut self) -> &mut Scratch {
        &mut self.scratch
    }

    /// Marks the end of the source's work on this sample, and the start of the user's.
    #[inline]
    pub(crate) fn end_read(&mut self) {
        if let Some(ended) = &mut self.read_ended {
            *ended = Some(Instant::now());
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("epoch", &self.epoch)
            .field("index", &self.index)
            .finish_non_exhaustive()
    }
}

/// Runs `decode` inside the user's code. The report counts its time as decoding, and not as theirs.
pub fn decoding<T>(context: &mut Context, decode: impl FnOnce(&mut Context) -> T) -> T {
    let began = context.read_ended.map(|_| Instant::now());
    let result = decode(context);
    context.decode_time += began.map_or(Duration::ZERO, |began| began.elapsed());
    result
}

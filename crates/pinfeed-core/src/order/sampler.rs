//! What each kind of order implements.

use std::sync::Arc;

use crate::{Rng, SourceShare};

/// What a sampler may depend on, beside its own arguments.
#[derive(Clone)]
pub(super) struct Setting {
    pub samples: usize,
    pub batch_size: usize,
    pub epoch: u64,
    /// A function of the seed and the epoch.
    pub rng: Rng,
}

pub(super) trait Sampler: Send + Sync {
    /// The kind and version, as saved states name it.
    fn name(&self) -> &'static str;

    /// Checks the arguments, and returns a hash of them for saved states. `first` is epoch 0's.
    fn check(&self, first: &Setting) -> Result<u64, String>;

    /// Whether epochs may differ in length.
    fn has_varying_epochs(&self) -> bool {
        false
    }

    /// Of a mixture: the weights that `epoch` has.
    fn regimes(&self, _epoch: u64) -> Vec<Regime> {
        Vec::new()
    }

    /// Of a mixture: the one whose `epoch` has `regimes` up to `position`, and its own weights from there.
    fn resumed(&self, _epoch: u64, _position: u64, _regimes: &[Regime]) -> Option<Arc<dyn Sampler>> {
        None
    }

    /// One epoch. This may run on the user's thread, so a long computation waits for the first `index`.
    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String>;
}

/// The samples of one epoch, by position.
pub(super) struct Sequence {
    pub len: u64,
    pub index: Box<dyn Fn(u64) -> usize + Send + Sync>,
    /// For the user's own batches: where each starts, and where the last ends.
    pub batch_bounds: Option<Vec<u64>>,
    /// Of a mixture: what it has drawn before a position.
    pub shares: Option<Box<dyn Fn(u64) -> Vec<SourceShare> + Send + Sync>>,
}

/// A mixture's weights, and the position from which they hold.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Regime {
    pub from: u64,
    bits: Vec<u64>,
}

impl Regime {
    pub fn new(from: u64, weights: &[f64]) -> Self {
        Self { from, bits: weights.iter().map(|weight| weight.to_bits()).collect() }
    }

    pub fn weights(&self) -> Vec<f64> {
        self.bits.iter().copied().map(f64::from_bits).collect()
    }
}

impl Sequence {
    pub fn new(len: usize, index: impl Fn(u64) -> usize + Send + Sync + 'static) -> Self {
        Self { len: len as u64, index: Box::new(index), batch_bounds: None, shares: None }
    }
}

/// A hash of `values` that is the same on every machine.
pub fn hash_values(values: impl IntoIterator<Item = u64>) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    values.into_iter().for_each(|value| hasher.update(&value.to_le_bytes()));
    hasher.digest()
}

/// The error for an argument that should have one entry for each sample.
pub(super) fn check_one_each(what: &str, given: usize, samples: usize) -> Result<(), String> {
    if given == samples { Ok(()) } else { Err(format!("the order has {given} {what} for {samples} samples")) }
}

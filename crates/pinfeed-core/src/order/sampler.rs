//! What each kind of order implements.

use std::sync::Arc;

use crate::Rng;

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

    /// One epoch. This may run on the user's thread, so a long computation waits for the first `index`.
    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String>;
}

/// The samples of one epoch, by position.
pub(super) struct Sequence {
    pub len: u64,
    pub index: Box<dyn Fn(u64) -> usize + Send + Sync>,
    /// For the user's own batches: where each starts, and where the last ends.
    pub batch_bounds: Option<Vec<u64>>,
}

impl Sequence {
    pub fn new(len: usize, index: impl Fn(u64) -> usize + Send + Sync + 'static) -> Self {
        Self { len: len as u64, index: Box::new(index), batch_bounds: None }
    }
}

/// A hash of `values` that is the same on every machine.
pub(crate) fn hash_values(values: impl IntoIterator<Item = u64>) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    values.into_iter().for_each(|value| hasher.update(&value.to_le_bytes()));
    hasher.digest()
}

/// The error for an argument that should have one entry for each sample.
pub(super) fn check_one_each(what: &str, given: usize, samples: usize) -> Result<(), String> {
    if given == samples { Ok(()) } else { Err(format!("the order has {given} {what} for {samples} samples")) }
}

//! Orders: which sample stands at each position of an epoch, and which rank gets it.
//!
//! Saved states rely on every order here. One that must change gets a new name beside the old.

mod blocks;
mod buckets;
mod by_blocks;
mod deal;
mod listed;
mod mixture;
mod permutation;
mod sampler;
mod schedule;
mod uniform;
mod weighted;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use deal::Dealer;
pub use mixture::WhenEmpty;
pub(crate) use mixture::check_mixture;
pub(crate) use sampler::Regime;
use sampler::Sampler;
pub use sampler::hash_values;
pub(crate) use schedule::{Cursor, EpochPlan, Forecast, Schedule, Step};

use crate::Rng;

/// The order in which a loader visits its samples: PyTorch's `sampler` and `batch_sampler`.
///
/// Every order is a function of the seed and the epoch alone. A mistake in its arguments is
/// reported by `build`.
///
/// ```
/// # use pinfeed_core::{Host, Loader, Order};
/// let samples = vec![(0.5_f32, 0_i64), (1.5, 0), (2.5, 0), (3.5, 1)];
/// let order = Order::class_balanced(samples.iter().map(|&(_, label)| label));
/// let loader = Loader::builder(samples).order(order).batch_size(2).build(Host)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[doc(alias = "Sampler")]
#[derive(Clone)]
pub struct Order(Arc<dyn Sampler>);

impl Order {
    /// Each sample once, from first to last. This is the default.
    pub fn sequential() -> Self {
        Self(Arc::new(uniform::Sequential))
    }

    /// Each sample once, in a new order each epoch. It takes no memory, whatever the length.
    pub fn shuffled() -> Self {
        Self(Arc::new(uniform::Shuffled))
    }

    /// `count` samples an epoch, drawn evenly with replacement.
    #[doc(alias = "RandomSampler")]
    pub fn random(count: usize) -> Self {
        Self(Arc::new(uniform::Random { count }))
    }

    /// `count` samples an epoch, drawn with replacement in proportion to their `weights`.
    #[doc(alias = "WeightedRandomSampler")]
    pub fn weighted(weights: impl IntoIterator<Item: Into<f64>>, count: usize) -> Self {
        Self(Arc::new(weighted::WithReplacement::new(weights.into_iter().map(Into::into).collect(), count)))
    }

    /// `count` different samples an epoch, each drawn from those left in proportion to its weight.
    pub fn weighted_without_replacement(weights: impl IntoIterator<Item: Into<f64>>, count: usize) -> Self {
        Self(Arc::new(weighted::WithoutReplacement {
            weights: weights.into_iter().map(Into::into).collect(),
            count,
        }))
    }

    /// As many samples an epoch as there are `labels`, drawn with replacement so that all classes
    /// are equally likely.
    pub fn class_balanced<L: Ord>(labels: impl IntoIterator<Item = L>) -> Self {
        let labels: Vec<L> = labels.into_iter().collect();
        let mut sizes = BTreeMap::new();
        for label in &labels {
            *sizes.entry(label).or_insert(0.0) += 1.0;
        }
        Self::weighted(labels.iter().map(|label| 1.0 / sizes[label]), labels.len())
    }

    /// Each sample once, in batches of similar `lengths`, which need little padding.
    ///
    /// The samples are shuffled and cut into windows of `window_batches` batches; 100 suits most
    /// data. Each window is sorted by length and cut into batches, which are then shuffled.
    pub fn length_buckets(lengths: impl IntoIterator<Item = usize>, window_batches: usize) -> Self {
        Self(Arc::new(buckets::LengthBuckets { lengths: lengths.into_iter().collect(), window_batches }))
    }

    /// Each sample once, in batches of pictures of similar shape, which need little padding once their shorter sides
    /// are equal. `sizes` are `(height, width)`.
    ///
    /// It is [`length_buckets`](Self::length_buckets) of the ratios of width to height.
    #[doc(alias = "GroupedBatchSampler")]
    pub fn aspect_ratio_buckets(
        sizes: impl IntoIterator<Item = (usize, usize)>,
        window_batches: usize,
    ) -> Self {
        // Coarse, so that a few pixels do not decide which pictures always share a batch.
        const STEPS: usize = 32;
        let ratio = |(height, width): (usize, usize)| width.saturating_mul(STEPS) / height.max(1);
        Self::length_buckets(sizes.into_iter().map(ratio), window_batches)
    }

    /// Each sample once, in an order that a slow disk can serve.
    ///
    /// Blocks of `block_len` neighbouring samples are shuffled, and then the samples of every
    /// `blocks_at_once` blocks among each other. Choose them so that those blocks fit in memory.
    pub fn block_shuffled(block_len: usize, blocks_at_once: usize) -> Self {
        Self(Arc::new(blocks::BlockShuffled { block_len, blocks_at_once }))
    }

    /// Each sample once, a few of the data set's own [`blocks`](crate::Dataset::blocks) at a time.
    ///
    /// The blocks are shuffled, and then the samples of every `blocks_at_once` of them among each other. So each
    /// compressed shard or row group is decoded once an epoch, and small samples are fetched many to a request.
    pub fn by_blocks(blocks: impl IntoIterator<Item = Range<usize>>, blocks_at_once: usize) -> Self {
        Self(Arc::new(by_blocks::ByBlocks { blocks: blocks.into_iter().collect(), blocks_at_once }))
    }

    /// A weighted mixture of data sets that lie end to end, as in a [`Concat`](crate::Concat). Each of `sources`
    /// is a name for the report, a length and a weight.
    ///
    /// Sources take turns, so that the weights hold over any short span, and each is shuffled. The weights may
    /// differ at a resume, and then hold from there on.
    ///
    /// ```
    /// # use pinfeed_core::{Dataset, Host, Loader, Order, WhenEmpty, from_fn};
    /// let (real, drawn) = (from_fn(100, |_| 1.0_f32), from_fn(5000, |_| 0.0_f32));
    /// let order = Order::mixture([("real", real.len(), 0.3), ("drawn", drawn.len(), 0.7)], WhenEmpty::Repeat);
    /// let loader = Loader::builder(real.concat(drawn)).order(order).batch_size(10).build(Host)?;
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    #[doc(alias = "interleave_datasets")]
    pub fn mixture(
        sources: impl IntoIterator<Item = (impl Into<String>, usize, f64)>,
        when_empty: WhenEmpty,
    ) -> Self {
        let sources = sources.into_iter().map(|(name, len, weight)| (name.into(), len as u64, weight));
        Self(Arc::new(mixture::Mixed::new(sources, when_empty)))
    }

    /// The order that goes on at `position`, in an epoch that has had these weights.
    pub(crate) fn resumed(self, epoch: u64, position: u64, regimes: &[Regime]) -> Self {
        self.0.resumed(epoch, position, regimes).map_or(self, Self)
    }

    pub(crate) fn regimes(&self, epoch: u64) -> Vec<Regime> {
        self.0.regimes(epoch)
    }

    pub(crate) fn is_by_blocks(&self) -> bool {
        [by_blocks::NAME, blocks::NAME].contains(&self.0.name())
    }

    /// These indices, in this order, in every epoch.
    pub fn indices(indices: impl IntoIterator<Item = usize>) -> Self {
        let indices: Vec<usize> = indices.into_iter().collect();
        Self::indices_from(move |_, _| indices.clone())
    }

    /// The indices that `plan` gives for each epoch.
    ///
    /// It must depend only on the epoch and the generator that it is given, as it is called ahead
    /// of time, on every rank, and again on resuming.
    pub fn indices_from(plan: impl Fn(u64, &mut Rng) -> Vec<usize> + Send + Sync + 'static) -> Self {
        Self(Arc::new(listed::Indices(plan)))
    }

    /// The batches that `plan` gives for each epoch, under the rules of [`indices_from`](Self::indices_from).
    ///
    /// `batch_size` has no effect, and ranks take whole batches in turn.
    pub fn batches_from(plan: impl Fn(u64, &mut Rng) -> Vec<Vec<usize>> + Send + Sync + 'static) -> Self {
        Self(Arc::new(listed::Batches(plan)))
    }
}

impl fmt::Debug for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Order({})", self.0.name())
    }
}

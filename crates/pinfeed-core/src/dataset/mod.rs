//! Data sets: samples that can be fetched by index, in any order, from any thread.

mod adapt;
mod concat;
mod fair_split;
mod forward;
mod from_fn;
mod split;
mod subset;
mod zip;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use fair_split::Split;
pub use from_fn::{FromFn, from_fn, try_from_fn};
use pinfeed_batch::internal::{StoredArray, error_of_sample};

use crate::{BoxError, Error, ErrorKind, Result};

/// Samples with random access. All workers share one value, so there is one copy of the data.
///
/// Implement [`len`](Self::len) and [`get`](Self::get). [`get_many`](Self::get_many), [`name`](Self::name),
/// [`will_need`](Self::will_need), [`blocks`](Self::blocks), [`fingerprint`](Self::fingerprint) and
/// [`data_warnings`](Self::data_warnings) are optional, and the rest is for you to call. The built-in data
/// sets are `Clone`, and clones share the data; put your own in an `Arc` to give it to two loaders.
///
/// ```
/// # use pinfeed_core::{BoxError, Dataset};
/// struct Squares;
///
/// impl Dataset for Squares {
///     type Item = (f32, f32);
///
///     fn len(&self) -> usize {
///         1000
///     }
///
///     fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
///         Ok((index as f32, (index * index) as f32))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a data set",
    note = "`open`, `zip` and `subset` return a `Result`: is a `?` missing?",
    note = "call `into_dataset` on a `Vec`"
)]
pub trait Dataset: Send + Sync + 'static {
    /// One sample, before any `map`.
    type Item: Send + 'static;

    /// The number of samples. It must not change.
    fn len(&self) -> usize;

    /// The sample at `index`, which is below [`len`](Self::len). Many workers call this at once.
    ///
    /// To look at a sample yourself, call [`load`](Self::load).
    #[doc(alias = "__getitem__")]
    fn get(&self, index: usize) -> Result<Self::Item, BoxError>;

    /// What [`get`](Self::get) gives for each of `indices`, in their order, where one call is cheaper
    /// than many: one lock for them all, say. With `None`, the default, a loader calls `get` for each.
    ///
    /// A worker asks for a run at a time: one slow sample, or as many quick ones as take about 100 µs.
    /// The fault policy applies to each result, and retries and replacements go through `get`.
    #[doc(alias = "__getitems__")]
    fn get_many(&self, indices: &[usize]) -> Option<Vec<Result<Self::Item, BoxError>>> {
        let _ = indices;
        None
    }

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What messages call the sample at `index`: its path, say.
    fn name(&self, index: usize) -> Option<String> {
        let _ = index;
        None
    }

    /// A hint that these samples will be asked for soon, in this order.
    ///
    /// It is called on a thread of its own, so it may block. A source on slow storage starts reading.
    fn will_need(&self, indices: &[usize]) {
        let _ = indices;
    }

    /// The ranges of samples that are cheap to read together, such as shards or row groups.
    ///
    /// They rise, do not overlap, and none is empty. A sample that is in none gains nothing from being
    /// read with its neighbours, and by default that goes for all.
    fn blocks(&self) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// A hash that tells this data from other data of the same length, checked on resuming.
    ///
    /// It must survive a move to another folder or machine, so never hash a root path or a file time.
    fn fingerprint(&self) -> Option<u64> {
        None
    }

    /// What may be amiss with the data, such as files that were left out, each with the way to settle it.
    ///
    /// A loader prints these when it is built, and lists them in its report.
    fn data_warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// The arrays that its samples are views of, for a resident loader.
    #[doc(hidden)]
    fn stored_arrays(&self) -> Vec<StoredArray> {
        Vec::new()
    }

    /// [`get`](Self::get) as a loader calls it: the index is checked, and an error names the sample.
    ///
    /// Unlike a [`BoxError`], that error passes through `?` into `anyhow`.
    fn load(&self, index: usize) -> Result<Self::Item> {
        check_index(index, self.len()).map_err(Error::argument)?;
        self.get(index).map_err(|cause| sample_error(self, index, ErrorKind::Sample, cause))
    }

    /// [`load`](Self::load)s each sample in turn on this thread: to gather lengths or labels for an order, say.
    fn iter(&self) -> impl ExactSizeIterator<Item = Result<Self::Item>>
    where
        Self: Sized,
    {
        (0..self.len()).map(|index| self.load(index))
    }

    /// Pairs each sample with the one at the same index of `other`, which must be as long.
    #[doc(alias = "StackDataset")]
    fn zip<D: IntoDataset>(self, other: D) -> Result<Zip<Self::Item, D::Item>>
    where
        Self: Sized,
    {
        Zip::new(Arc::new(self), Arc::new(other.into_dataset()))
    }

    /// These samples, and then those of `other`. To join many data sets, `collect` them into a [`Concat`].
    #[doc(alias = "ConcatDataset")]
    fn concat(self, other: impl IntoDataset<Item = Self::Item>) -> Concat<Self::Item>
    where
        Self: Sized,
    {
        Concat::new(vec![Arc::new(self), Arc::new(other.into_dataset())])
    }

    /// The samples at `indices`, in that order.
    fn subset(self, indices: impl IntoIterator<Item = usize>) -> Result<Subset<Self::Item>>
    where
        Self: Sized,
    {
        Subset::new(Arc::new(self), indices.into_iter().collect())
    }

    /// Divides the samples at random into parts of the given `fractions`, which add up to 1.
    ///
    /// The parts share the data and keep its order. One `seed` gives the same parts in every version.
    ///
    /// ```
    /// # use pinfeed_core::{Dataset, from_fn};
    /// let [train, test] = from_fn(100, |index| index as f32).random_split([0.8, 0.2], 42)?;
    /// assert_eq!((train.len(), test.len()), (80, 20));
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    fn random_split<const N: usize>(self, fractions: [f64; N], seed: u64) -> Result<[Subset<Self::Item>; N]>
    where
        Self: Sized,
    {
        let one_class = std::iter::repeat_n((), self.len());
        self.stratified_split(one_class, fractions, seed)
    }

    /// Like [`random_split`](Self::random_split), with each class of `labels` divided in those fractions.
    ///
    /// It rounds alike for every seed, and a loader warns if a class is small enough for that to decide its parts.
    /// [`Split`] is fair to such classes, and also makes folds and keeps groups together.
    ///
    /// ```
    /// # use pinfeed_core::{Dataset, from_fn};
    /// let labels = [0, 0, 0, 0, 1, 1];
    /// let [_, test] = from_fn(6, move |index| labels[index]).stratified_split(labels, [0.5, 0.5], 42)?;
    /// assert_eq!(test.indices().iter().map(|&index| labels[index]).collect::<Vec<_>>(), [0, 0, 1]);
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    fn stratified_split<L: Ord, const N: usize>(
        self,
        labels: impl IntoIterator<Item = L>,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Subset<Self::Item>; N]>
    where
        Self: Sized,
    {
        let (parts, warning) = split::split(self.len(), labels, fractions, seed)?;
        let whole: Arc<dyn Dataset<Item = Self::Item>> = Arc::new(self);
        let warning = warning.map(Arc::from);
        Ok(parts
            .map(|indices| Subset { warning: warning.clone(), ..Subset::of_valid(whole.clone(), indices) }))
    }

    /// Changes each sample as it is fetched, for instance to give two data sets one type before
    /// joining them. Augmentation belongs in the loader's `map`, which has a generator.
    fn map_items<T>(self, map: impl Fn(Self::Item) -> T + Send + Sync + 'static) -> Adapted<Self, T>
    where
        Self: Sized,
    {
        Adapted::new(self, move |_, _, item| map(item))
    }

    /// Pairs each sample with its index in this data set, so that the index arrives in the batch.
    fn with_index(self) -> Adapted<Self, (i64, Self::Item)>
    where
        Self: Sized,
    {
        Adapted::new(self, |_, index, item| (index as i64, item))
    }

    /// Pairs each sample with its [`name`](Self::name), or with its index as text if it has none.
    fn with_name(self) -> Adapted<Self, (String, Self::Item)>
    where
        Self: Sized,
    {
        Adapted::new(self, |dataset, index, item| {
            (dataset.name(index).unwrap_or_else(|| index.to_string()), item)
        })
    }
}

/// A [`Dataset`], or a `Vec` of samples, which are cloned as they are loaded.
///
/// With an `ndarray-*` feature it is also an array, whose rows are the samples.
// `Vec` is not a `Dataset` itself, or importing that trait would change what `vec.get(0)` calls.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a data set",
    note = "pass, by value, a built-in source, a `Vec` of samples that are `Clone`, `pinfeed::from_fn(..)`, or a type that implements `Dataset`",
    note = "`open`, `zip` and `subset` return a `Result`: is a `?` missing?",
    note = "a tch tensor goes through `pinfeed::from_tensor(&..)?`, and an ndarray needs the feature for its version, such as `ndarray-0_17`",
    note = "an iterator goes to `StreamLoader::builder(Stream::new(..))`"
)]
pub trait IntoDataset {
    /// One sample.
    type Item: Send + 'static;

    /// What it becomes.
    type Dataset: Dataset<Item = Self::Item>;

    /// The data set, on which the methods of [`Dataset`] can be called.
    fn into_dataset(self) -> Self::Dataset;
}

#[diagnostic::do_not_recommend]
impl<D: Dataset> IntoDataset for D {
    type Item = D::Item;
    type Dataset = D;

    fn into_dataset(self) -> D {
        self
    }
}

// What the trait's methods return. Each has its behaviour in a file of its own.

type Adapt<D, T> = Arc<dyn Fn(&D, usize, <D as Dataset>::Item) -> T + Send + Sync>;

/// The samples of `D`, changed to `T`: what [`Dataset::map_items`], [`Dataset::with_index`] and [`Dataset::with_name`] return.
pub struct Adapted<D: Dataset, T> {
    inner: D,
    adapt: Adapt<D, T>,
}

/// Data sets end to end: what [`Dataset::concat`] returns, and what many can be collected into.
pub struct Concat<T> {
    parts: Vec<Arc<dyn Dataset<Item = T>>>,
    /// Where each part starts, and where the last ends.
    bounds: Vec<usize>,
}

/// Some samples of a data set: what [`Dataset::subset`] and the splits return.
pub struct Subset<T> {
    whole: Arc<dyn Dataset<Item = T>>,
    indices: Arc<Vec<usize>>,
    /// What may be amiss with the split that made it.
    warning: Option<Arc<str>>,
}

/// What [`Dataset::zip`] returns: a data set of pairs.
pub struct Zip<A, B> {
    first: Arc<dyn Dataset<Item = A>>,
    second: Arc<dyn Dataset<Item = B>>,
}

/// Gives combinators a `Debug` that asks nothing of their items.
macro_rules! debug_as_length {
    ($($name:ident<$($parameter:ident: $bound:path),+>),*) => {$(
        impl<$($parameter: $bound + 'static),+> fmt::Debug for $name<$($parameter),+> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({} samples)", stringify!($name), self.len())
            }
        }
    )*};
}

debug_as_length!(Adapted<D: Dataset, T: Send>, Concat<T: Send>, Subset<T: Send>, Zip<A: Send, B: Send>);

/// The error that blames the sample `index` of `dataset`.
pub fn sample_error(
    dataset: &(impl Dataset + ?Sized),
    index: usize,
    kind: ErrorKind,
    cause: BoxError,
) -> Error {
    error_of_sample(kind, index, dataset.name(index), cause)
}

/// The error that every source gives for an index past its end.
#[inline]
pub fn check_index(index: usize, len: usize) -> Result<(), BoxError> {
    if index < len { Ok(()) } else { Err(format!("index {index} is past the end of {len} samples").into()) }
}

/// What `dataset.get_many` gave, or else what `get` gives for each of `indices`.
fn or_each<T: Send + 'static>(
    many: Option<Vec<Result<T, BoxError>>>,
    dataset: &dyn Dataset<Item = T>,
    indices: &[usize],
) -> Vec<Result<T, BoxError>> {
    many.unwrap_or_else(|| indices.iter().map(|&index| dataset.get(index)).collect())
}

/// The place among `blocks` of the one that holds `index`.
fn block_of(blocks: &[Range<usize>], index: usize) -> Option<usize> {
    let place = blocks.partition_point(|block| block.end <= index);
    blocks.get(place)?.contains(&index).then_some(place)
}

/// The fingerprint of a data set that takes samples from `parts`, in the way that `places` stands for.
fn fingerprint_of(
    parts: impl IntoIterator<Item = Option<u64>>,
    places: impl IntoIterator<Item = usize>,
) -> u64 {
    let parts = parts.into_iter().map(Option::unwrap_or_default);
    crate::order::hash_values(parts.chain(places.into_iter().map(|place| place as u64)))
}

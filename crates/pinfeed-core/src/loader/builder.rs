//! The options that every loader has, over a data set or a stream.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::Indexed;
use super::source::Ranked;
use crate::engine::Options;
use crate::extension::Extension;
use crate::make::Pipeline;
use crate::{BoxError, Context, Launch, OnFault};

/// The transforms and options of a loader whose samples are, so far, of type `T`.
///
/// `K` is the kind of source: [`Indexed`], [`Laned`](crate::Laned) or [`Streamed`](crate::Streamed). Names follow PyTorch's
/// `DataLoader` where it has one. A mistake in an option is reported by `build`.
#[must_use = "a builder does nothing until `build` is called"]
pub struct LoaderBuilder<T, K = Indexed> {
    pub(crate) pipeline: Pipeline<T>,
    pub(crate) options: Options,
    pub(crate) source: K,
}

impl<T: Send + 'static, K> LoaderBuilder<T, K> {
    pub(crate) fn new(pipeline: Pipeline<T>, source: K) -> Self {
        Self { pipeline, options: Options::default(), source }
    }

    /// Transforms each sample, on a worker. Draw all random numbers from the [`Context`].
    #[doc(alias = "transform")]
    pub fn map<U: 'static>(
        self,
        map: impl Fn(T, &mut Context) -> U + Send + Sync + 'static,
    ) -> LoaderBuilder<U, K> {
        self.try_map(move |sample, context| Ok(map(sample, context)))
    }

    /// Like [`map`](Self::map), for a closure that can fail. `?` takes any error in it.
    ///
    /// ```
    /// # use pinfeed_core::{Host, Loader};
    /// let loader = Loader::builder(vec!["1", "two"]).try_map(|text, _| Ok(text.parse::<i64>()?)).build(Host)?;
    /// assert_eq!(loader.iter().find_map(Result::err).unwrap().sample_index(), Some(1));
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn try_map<U: 'static>(
        self,
        map: impl Fn(T, &mut Context) -> Result<U, BoxError> + Send + Sync + 'static,
    ) -> LoaderBuilder<U, K> {
        LoaderBuilder { pipeline: self.pipeline.map(map), options: self.options, source: self.source }
    }

    /// Transforms the samples of each batch together, before they are stacked: PyTorch's `collate_fn`.
    ///
    /// The context's generator is the batch's own. The closure, and any `map` after it, runs on one
    /// worker once the whole batch is loaded.
    #[doc(alias = "collate_fn")]
    pub fn map_batch<U: 'static>(
        self,
        map: impl Fn(Vec<T>, &mut Context) -> Vec<U> + Send + Sync + 'static,
    ) -> LoaderBuilder<U, K> {
        self.try_map_batch(move |samples, context| Ok(map(samples, context)))
    }

    /// Like [`map_batch`](Self::map_batch), for a closure that can fail.
    pub fn try_map_batch<U: 'static>(
        self,
        map: impl Fn(Vec<T>, &mut Context) -> Result<Vec<U>, BoxError> + Send + Sync + 'static,
    ) -> LoaderBuilder<U, K> {
        LoaderBuilder { pipeline: self.pipeline.map_batch(map), options: self.options, source: self.source }
    }
}

impl<T, K> LoaderBuilder<T, K> {
    /// The samples in a batch, for each rank and device. The default is 1.
    pub fn batch_size(mut self, batch_size: usize) -> Self {
        self.options.batch_size = batch_size;
        self
    }

    /// Whether to leave out the last step if it is not full. The default is to keep it.
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.options.drop_last = drop_last;
        self
    }

    /// The seed of the order and of every sample's generator. The default is 0. All ranks use the same.
    #[doc(alias("generator", "manual_seed"))]
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = Some(seed);
        self
    }

    /// The number of worker threads. It never changes the batches.
    ///
    /// The default is one for each core, which ranks on one machine divide between them. With 0,
    /// each batch is loaded on the loop's own thread when it is asked for, which helps in debugging.
    pub fn num_workers(mut self, workers: usize) -> Self {
        self.options.workers = Some(workers);
        self
    }

    /// How many steps are loaded ahead of the loop, by all workers together.
    ///
    /// The default is 3, or more where that is needed to give each worker two samples, or two runs of
    /// tiny ones.
    #[doc(alias = "prefetch_factor")]
    pub fn prefetch(mut self, depth: usize) -> Self {
        self.options.depth = Some(depth);
        self
    }

    /// What to do with a bad sample. The default is an error.
    pub fn on_fault(mut self, on_fault: OnFault) -> Self {
        self.options.on_fault = on_fault;
        self
    }

    /// How many bad samples this rank may skip or replace in the whole run. The next one is an error.
    ///
    /// The default is 1,000. A file that is bad in two epochs counts twice.
    pub fn max_faults(mut self, max_faults: u64) -> Self {
        self.options.max_faults = max_faults;
        self
    }

    /// How often a sample is tried again after an I/O error that may pass, such as a timeout or a
    /// stale handle. The default is 2. The pauses are 10 ms, 40 ms, 160 ms and then 640 ms each.
    pub fn retries(mut self, retries: u32) -> Self {
        self.options.retries = retries;
        self
    }

    /// How long the loop waits for the workers to make one step. After that it gets an error that
    /// names the stuck sample. There is no limit by default, and none with 0 workers. It does not
    /// cover a wait for a GPU: see [`device_timeout`](Self::device_timeout).
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// How long any one wait for a GPU may take: to open it, to pin memory, or for it to take a batch. After that
    /// the loop gets an error of the kind `Timeout`. There is no limit by default.
    ///
    /// A busy GPU takes a batch only as your model gets on, so allow for a few of its slowest steps.
    pub fn device_timeout(mut self, timeout: Duration) -> Self {
        self.options.device_timeout = Some(timeout);
        self
    }

    /// Whether warnings stay off stderr. The report lists them either way.
    pub fn quiet(mut self, quiet: bool) -> Self {
        self.options.is_quiet = quiet;
        self
    }

    /// Writes a timeline to `path`, for [Perfetto](https://ui.perfetto.dev) to open, with a track for the
    /// loop, the copy and each worker. The file is whole after every step, however the program ends.
    /// Give each rank a path of its own. It replaces an earlier trace, and no other file.
    pub fn trace(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.trace = Some(path.into());
        self
    }

    /// The size at which the [`trace`](Self::trace) stops. The default is 64 MiB, some 100,000 pictures.
    pub fn max_trace_bytes(mut self, bytes: u64) -> Self {
        self.options.max_trace_bytes = bytes;
        self
    }
}

impl<T, K: Ranked> LoaderBuilder<T, K> {
    /// Loads only the share of rank `rank`, out of `world` ranks that split each epoch between them.
    ///
    /// Each sample goes to exactly one rank. Over a data set, all ranks take the same number of steps.
    ///
    /// Over [`Lanes`](crate::Lanes), no rank knows when another's end. So the stream must `repeat`, or the loader
    /// have `steps`, `agree_on_end` or `allow_uneven`.
    #[doc(alias = "DistributedSampler")]
    pub fn shard(mut self, rank: usize, world: usize) -> Self {
        self.source.set_rank(rank, world);
        self
    }

    /// [`shard`](Self::shard) by the rank and world that a launcher gave this process.
    pub fn shard_for(self, launch: &Launch) -> Self {
        self.shard(launch.rank(), launch.world())
    }

    /// Lets some ranks or devices take one step fewer, where equal steps would need an empty batch. Over
    /// [`Lanes`](crate::Lanes), each rank stops when its own end.
    ///
    /// That suits evaluation. It would hang a loop whose ranks wait for each other at every step.
    pub fn allow_uneven(mut self, allow_uneven: bool) -> Self {
        self.source.set_uneven(allow_uneven);
        self
    }
}

impl<T, K> fmt::Debug for LoaderBuilder<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoaderBuilder")
            .field("sample", &std::any::type_name::<T>())
            .field("batch_size", &self.options.batch_size)
            .finish_non_exhaustive()
    }
}

/// The settings of another crate's extension.
pub fn extension_mut<E: Extension + Default, T, K>(builder: &mut LoaderBuilder<T, K>) -> &mut E {
    builder.options.extensions.get_mut()
}

/// For a caller that knows where it will stop, so that nothing beyond is read in vain.
pub fn ending_with<T>(mut builder: LoaderBuilder<T>, last_epoch: u64) -> LoaderBuilder<T> {
    builder.options.last_epoch = last_epoch;
    builder
}

/// For samples that may have padded or ragged parts, which their type does not show.
pub fn with_whole_batches<T, K>(mut builder: LoaderBuilder<T, K>) -> LoaderBuilder<T, K> {
    builder.options.needs_whole_batch = true;
    builder
}

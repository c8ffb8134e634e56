//! The loader over a stream.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use parking_lot::Mutex;

use super::Stream;
use super::feeder::{self, Settings, Steps};
use super::supply::StreamedSteps;
use crate::engine::{Deliver, Engine, Prefetch};
use crate::loader::feed::Iteration;
use crate::make::Pipeline;
use crate::pool::Threads;
use crate::{Error, Feed, Host, LoaderBuilder, OnFault, Report, Result, Sample, Target};

/// Loads batches of `S` from a [`Stream`], through the same workers and rings as a [`Loader`](crate::Loader).
///
/// It has no length, epochs or saved state. With one producer, its batches are reproducible.
///
/// ```
/// # use pinfeed_core::{Host, Stream, StreamLoader};
/// let loader = StreamLoader::builder(Stream::new(0..100_i64))
///     .map(|n, _| (n, n * n))
///     .shuffle_buffer(50)
///     .batch_size(10)
///     .build(Host)?;
///
/// for batch in &loader {
///     let (numbers, squares) = batch?;
///     assert_eq!(numbers.as_slice()[0].pow(2), squares.as_slice()[0]);
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct StreamLoader<S: Sample, T: Target> {
    running: Arc<Running>,
    backends: Arc<[T::Backend]>,
    sample: PhantomData<fn() -> S>,
}

/// What a loader shares with its feeds.
struct Running {
    /// Dropped first, which ends the thread that feeds it.
    prefetch: Mutex<Prefetch<StreamedSteps>>,
    _wakers: Wakers,
    engine: Engine,
}

struct StreamIteration(Arc<Running>);

impl Iteration for StreamIteration {
    fn engine(&self) -> &Engine {
        &self.0.engine
    }

    fn poll(&mut self, deadline: Option<Instant>, deliver: &mut Deliver<'_>) -> Poll<Option<Result<()>>> {
        // Another feed of this loader may be waiting.
        let prefetch = &self.0.prefetch;
        let Some(mut prefetch) =
            deadline.map_or_else(|| Some(prefetch.lock()), |end| prefetch.try_lock_until(end))
        else {
            return Poll::Pending;
        };
        prefetch.poll(&self.0.engine, deadline, deliver).map_ok(drop)
    }

    fn steps_left(&self) -> Option<usize> {
        None
    }
}

impl Drop for StreamIteration {
    fn drop(&mut self) {
        self.0.engine.warn_of_conditions();
    }
}

struct Wakers(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Drop for Wakers {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).for_each(|wake| wake());
    }
}

/// Starts the producers, whose type only it knows.
type Start = Box<dyn FnOnce(Settings, &mut Threads) -> Result<Steps> + Send>;

/// The source of a [`LoaderBuilder`] over a [`Stream`].
pub struct Streamed {
    start: Start,
    on_drop: Vec<Box<dyn FnOnce() + Send>>,
    shuffle_buffer: usize,
}

impl fmt::Debug for Streamed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streamed").field("shuffle_buffer", &self.shuffle_buffer).finish_non_exhaustive()
    }
}

// The parameters here are arbitrary. They let `StreamLoader::builder` be called without naming any.
impl StreamLoader<i64, Host> {
    /// Starts to build a loader over `stream`, whatever its items and for any backend.
    pub fn builder<T: Send + 'static>(stream: Stream<T>) -> LoaderBuilder<T, Streamed> {
        let Stream { producers, on_drop } = stream;
        let start =
            Box::new(move |settings, threads: &mut Threads| feeder::start(producers, settings, threads));
        let pipeline = Pipeline::of_given_items();
        LoaderBuilder::new(pipeline, Streamed { start, on_drop, shuffle_buffer: 0 })
    }
}

impl<T> LoaderBuilder<T, Streamed> {
    /// Holds `items` items back, and draws each batch from them at random. The default, 0, keeps the order.
    pub fn shuffle_buffer(mut self, items: usize) -> Self {
        self.source.shuffle_buffer = items;
        self
    }

    /// Starts the producers and the workers. `target` is as for a loader over a data set.
    ///
    /// With several devices, the last step can have fewer batches than devices, unless `drop_last` is set.
    pub fn build<B: Target>(self, target: B) -> Result<StreamLoader<T, B>>
    where
        T: Sample,
    {
        let Self { pipeline, options, source: Streamed { start, on_drop, shuffle_buffer } } = self;
        options.check(target.backends().len())?;
        if options.on_fault == OnFault::Replace {
            return Err(Error::argument(
                "a stream has no other sample to put in a bad one's place; use `OnFault::Skip`",
            ));
        }
        let (batch_size, drop_last) = (options.batch_size, options.drop_last);
        let mut engine = Engine::start(pipeline, options, target.backends(), None, Default::default())?;
        let wakers = Wakers(Mutex::new(on_drop));
        let (devices, seed, pool) = (engine.rings().len(), engine.maker.factory.seed, engine.pool().clone());
        let steps = start(
            Settings { batch_size, devices, drop_last, shuffle_buffer, seed, pool },
            &mut engine.threads,
        )?;
        let prefetch = Mutex::new(Prefetch::new(StreamedSteps::start(steps, &mut engine)?));
        let running = Arc::new(Running { prefetch, _wakers: wakers, engine });
        Ok(StreamLoader { running, backends: target.backends().into(), sample: PhantomData })
    }
}

impl<S: Sample, T: Target> StreamLoader<S, T> {
    /// The batches that remain, as in `for batch in &loader`. After a `break`, a new iterator goes on
    /// with the next batch. After an error there are none, unless it was a producer's timeout.
    pub fn iter(&self) -> StreamBatches<'_, S, T> {
        StreamBatches { feed: self.feed(), loader: PhantomData }
    }

    /// The same batches as [`iter`](Self::iter), in an iterator that borrows nothing and can be polled.
    pub fn feed(&self) -> Feed<S, T> {
        Feed::new(Ok(StreamIteration(self.running.clone())), &self.backends)
    }

    /// What the loader has done so far, and where the time went.
    pub fn report(&self) -> Report {
        self.running.engine.report()
    }
}

impl<S: Sample, T: Target> fmt::Debug for StreamLoader<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamLoader").field("workers", &self.running.engine.workers).finish_non_exhaustive()
    }
}

/// The batches of a [`StreamLoader`]. It ends after an error.
#[must_use = "batches are taken only when this is iterated"]
pub struct StreamBatches<'a, S: Sample, T: Target> {
    feed: Feed<S, T>,
    loader: PhantomData<&'a StreamLoader<S, T>>,
}

impl<S: Sample, T: Target> Iterator for StreamBatches<'_, S, T> {
    type Item = Result<T::Step<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.feed.next()
    }
}

impl<S: Sample, T: Target> FusedIterator for StreamBatches<'_, S, T> {}

impl<S: Sample, T: Target> fmt::Debug for StreamBatches<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamBatches").finish_non_exhaustive()
    }
}

impl<'a, S: Sample, T: Target> IntoIterator for &'a StreamLoader<S, T> {
    type Item = Result<T::Step<S>>;
    type IntoIter = StreamBatches<'a, S, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

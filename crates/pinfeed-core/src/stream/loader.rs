//! The loader over a stream.

use std::fmt;
use std::iter::FusedIterator;
use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;

use super::Stream;
use super::feeder::{self, Feed, Settings};
use crate::batch::{Pending, Pipeline};
use crate::loader::{Engine, RingOf, Target};
use crate::pool::Threads;
use crate::report::LoopClock;
use crate::ring::Ring;
use crate::{Error, Host, LoaderBuilder, OnFault, Report, Result, Sample};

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
    /// `None` after the end or an error. Dropped first, which ends the thread that feeds it.
    steps: Mutex<Option<Steps<RingOf<T>>>>,
    _wakers: Wakers,
    engine: Engine<S, T>,
}

/// Starts the stream's next step each time it is advanced.
type Feeder<R> = Box<dyn Iterator<Item = Result<Vec<Pending<R>>>> + Send>;

enum Steps<R: Ring> {
    /// With no workers, items are drawn when a step is asked for.
    OnDemand(Feeder<R>),
    /// The feeder's thread starts a step for each credit that it is sent.
    Ahead { started: Receiver<Result<Vec<Pending<R>>>>, credits: crossbeam_channel::Sender<()> },
}

struct Wakers(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Drop for Wakers {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).for_each(|wake| wake());
    }
}

/// Starts the producers, whose type only it knows.
type Start = Box<dyn FnOnce(Settings, &mut Threads) -> Result<Feed> + Send>;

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
        LoaderBuilder::new(Pipeline::of_items(), Streamed { start, on_drop, shuffle_buffer: 0 })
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
        let mut engine = Engine::start(pipeline, options, &target, None)?;
        let wakers = Wakers(Mutex::new(on_drop));
        let factory = engine.factory.clone();
        let (devices, seed, pool) = (factory.rings.len(), factory.seed, factory.pool.clone());
        let feed = start(
            Settings { batch_size, devices, drop_last, shuffle_buffer, seed, pool },
            &mut engine.threads,
        )?;
        let feeder = Box::new(feed.map(move |step| Ok(factory.start_step(step?))));
        let steps =
            if engine.workers == 0 { Steps::OnDemand(feeder) } else { run_ahead(feeder, &mut engine)? };
        Ok(StreamLoader { steps: Mutex::new(Some(steps)), _wakers: wakers, engine })
    }
}

fn run_ahead<S: Sample, T: Target>(
    feeder: Feeder<RingOf<T>>,
    engine: &mut Engine<S, T>,
) -> Result<Steps<RingOf<T>>> {
    let (credits, credited) = crossbeam_channel::unbounded();
    let (sender, started) = crossbeam_channel::unbounded();
    let permits = std::iter::repeat_n((), engine.depth).chain(credited);
    engine.threads.start("feeder", move || {
        let _ = permits.zip(feeder).try_for_each(|((), step)| sender.send(step));
    })?;
    Ok(Steps::Ahead { started, credits })
}

impl<S: Sample, T: Target> StreamLoader<S, T> {
    /// The batches that remain, as in `for batch in &loader`. After a `break`, a new iterator goes on
    /// with the next batch. After an error there are none, unless it was a producer's timeout.
    pub fn iter(&self) -> StreamBatches<'_, S, T> {
        StreamBatches { loader: self, clock: Some(LoopClock::start(&self.engine.meter)) }
    }

    /// What the loader has done so far, and where the time went.
    pub fn report(&self) -> Report {
        self.engine.report()
    }

    fn advance(&self) -> Option<Result<T::Step<S>>> {
        let (engine, mut steps) = (&self.engine, self.steps.lock());
        engine.expect_step();
        let (began, deadline) = (Instant::now(), engine.deadline());
        let batches = match steps.as_mut()? {
            Steps::OnDemand(feeder) => feeder.next()?,
            Steps::Ahead { started, .. } => match deadline.map(|deadline| started.recv_deadline(deadline)) {
                Some(Err(RecvTimeoutError::Timeout)) => {
                    return Some(Err(engine.timed_out(None, "the stream has not produced enough items")));
                }
                Some(received) => received.ok()?,
                None => started.recv().ok()?,
            },
        };
        engine.meter.steps.lock().waited_for_stream += began.elapsed();
        // The workers get the whole timeout, however much of it the producers used.
        let step = batches.and_then(|batches| engine.deliver(engine.wait(batches, engine.deadline())?));
        match (&step, &*steps) {
            (Ok(_), Some(Steps::Ahead { credits, .. })) => drop(credits.send(())),
            (Ok(_), _) => {}
            (Err(_), _) => *steps = None,
        }
        Some(step)
    }
}

impl<S: Sample, T: Target> fmt::Debug for StreamLoader<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamLoader").field("workers", &self.engine.workers).finish_non_exhaustive()
    }
}

/// The batches of a [`StreamLoader`]. It ends after an error.
#[must_use = "batches are taken only when this is iterated"]
pub struct StreamBatches<'a, S: Sample, T: Target> {
    loader: &'a StreamLoader<S, T>,
    /// `None` once it has ended.
    clock: Option<LoopClock<'a>>,
}

impl<S: Sample, T: Target> Iterator for StreamBatches<'_, S, T> {
    type Item = Result<T::Step<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.clock.as_mut()?.time_next(|| self.loader.advance());
        if !matches!(item, Some(Ok(_))) {
            self.clock = None;
        }
        item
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

//! The learner's end of a replay buffer.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use pinfeed_core::internal::chunked_stream;
use pinfeed_core::{Error, Result, Rng, Stream};

use crate::buffer::Buffer;
use crate::{Sampled, priority};

/// A bounded buffer that actors fill through a [`ReplayWriter`](crate::ReplayWriter) while loaders sample it.
///
/// Clones share the buffer. It closes when all of them, and all their streams, have been dropped.
///
/// ```
/// # use pinfeed_core::{Host, StreamLoader};
/// # use pinfeed_replay::Replay;
/// let (writer, replay) = Replay::builder(10_000).prioritized(0.6).min_fill(100).samples_per_insert(8.0).build()?;
/// let actor = std::thread::spawn(move || while writer.insert(([0.5_f32; 4], 1_i64)).is_ok() {});
///
/// let loader = StreamLoader::builder(replay.stream()).batch_size(32).build(Host)?;
/// for batch in loader.iter().take(50) {
///     let batch = batch?;
///     let (observations, _actions) = batch.items;
///     assert_eq!(observations.shape(), [32, 4]);
///     replay.update_priorities(batch.keys.as_slice(), &[0.25; 32])?;
/// }
/// replay.close();
/// actor.join().unwrap();
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct Replay<T>(Arc<Readers<T>>);

struct Readers<T> {
    buffer: Arc<Buffer<T>>,
    seed: u64,
    /// How many streams there have been, so that each has a generator of its own.
    streams: AtomicU64,
}

impl<T> Drop for Readers<T> {
    fn drop(&mut self) {
        self.buffer.announce(|state| state.closed = true);
    }
}

impl<T> Replay<T> {
    pub(crate) fn new(buffer: Arc<Buffer<T>>, seed: u64) -> Self {
        Self(Arc::new(Readers { buffer, seed, streams: AtomicU64::new(0) }))
    }

    /// Items drawn with replacement, for `StreamLoader::builder`.
    ///
    /// A buffer can have many streams, and dropping one's loader does not disturb the others.
    pub fn stream(&self) -> Stream<Sampled<T>>
    where
        T: Send + Sync + 'static,
    {
        let mut rng = Rng::new(self.0.seed).branch(self.0.streams.fetch_add(1, Ordering::Relaxed));
        let (readers, buffer) = (self.0.clone(), self.0.buffer.clone());
        let cancelled = Arc::new(AtomicBool::new(false));
        let cancel = cancelled.clone();
        chunked_stream(
            move |count| readers.buffer.draw(count, &mut rng, &cancelled),
            move || buffer.announce(|_| cancel.store(true, Ordering::Relaxed)),
        )
    }

    /// Gives the item under each key its priority, and returns how many keys still had an item.
    ///
    /// Keys whose item has been pushed out are ignored. Of a key that comes twice, the last priority
    /// counts. An item of priority 0 is not drawn, unless all are. After an error, nothing has changed.
    pub fn update_priorities(&self, keys: &[i64], priorities: &[f32]) -> Result<usize> {
        if keys.len() != priorities.len() {
            let (keys, priorities) = (keys.len(), priorities.len());
            return Err(Error::argument(format!("there are {keys} keys and {priorities} priorities")));
        }
        let mass = |(key, &priority): (&i64, &f32)| {
            priority::mass(priority, self.0.buffer.alpha).ok_or_else(|| {
                Error::argument(format!("the priority for key {key} is {priority}; {}", priority::RULE))
            })
        };
        let masses = keys.iter().zip(priorities).map(mass).collect::<Result<Vec<_>>>()?;
        self.0.buffer.update(keys, &masses)
    }

    /// Changes [`beta`](crate::ReplayBuilder::beta) for the batches that are drawn from now on.
    pub fn set_beta(&self, beta: f64) -> Result<()> {
        priority::check_beta(beta)?;
        self.0.buffer.set_beta(beta);
        Ok(())
    }

    /// Wakes everybody who waits. Inserts fail from now on, and loaders end after the batches that
    /// they have drawn already.
    pub fn close(&self) {
        self.0.buffer.announce(|state| state.closed = true);
    }

    /// How many items the buffer holds.
    pub fn len(&self) -> usize {
        self.0.buffer.read(|state| state.items.len())
    }

    /// Whether nothing has been inserted yet.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items have been inserted, with those that have been pushed out since.
    pub fn inserted(&self) -> u64 {
        self.0.buffer.read(|state| state.items.inserted())
    }

    /// How many samples all loaders have drawn, with those that they have loaded ahead.
    pub fn sampled(&self) -> u64 {
        self.0.buffer.read(|state| state.sampled)
    }
}

impl<T> Clone for Replay<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Replay<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("len", &self.len()).finish_non_exhaustive()
    }
}

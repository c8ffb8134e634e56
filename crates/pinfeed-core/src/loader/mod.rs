//! The loader: from a builder to batches in the user's loop.

mod builder;
mod engine;
mod epoch;
mod indexed;
mod launch;
mod options;
mod prefetch;
mod read_ahead;
mod state;
mod target;

use std::fmt;

pub use builder::{LoaderBuilder, extension_mut};
pub(crate) use engine::Engine;
pub use epoch::{Epoch, Epochs};
pub use indexed::Indexed;
pub use launch::Launch;
use parking_lot::Mutex;
use prefetch::Prefetch;
use state::Identity;
pub use state::State;
pub(crate) use target::RingOf;
pub use target::Target;

use crate::order::Cursor;
use crate::{Host, IntoDataset, Report, Sample};

/// Loads batches of `S` from a data set, ahead of the loop that uses them, for the backend `T`.
///
/// ```
/// # use pinfeed_core::{Host, Loader, from_fn};
/// let loader = Loader::builder(from_fn(100, |index| index as f32))
///     .map(|x, ctx| (x + ctx.rng().normal() as f32, 2.0 * x))
///     .batch_size(32)
///     .shuffle(true)
///     .build(Host)?;
///
/// for epoch in loader.epochs(2) {
///     for batch in epoch {
///         let (inputs, targets) = batch?;
///         assert_eq!(inputs.shape(), targets.shape());
///     }
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
///
/// `S` is what the last `map` returns, so a function that makes a loader for pictures may return a
/// `Loader<(ImageTensor<f32>, i64), Tch>`. A loader is `Send` and `Sync`.
///
/// Dropping it cancels the work ahead and ends its threads. It waits a second at most for a worker
/// that is stuck in the user's code, and then leaves that one behind.
#[doc(alias = "DataLoader")]
pub struct Loader<S: Sample, T: Target> {
    /// Locked for the whole of `next()`, so what other threads may ask for is kept elsewhere.
    /// Dropped before the engine, which cancels the batches that it would otherwise wait for.
    prefetch: Mutex<Prefetch<RingOf<T>>>,
    progress: Mutex<Progress>,
    identity: Identity,
    engine: Engine<S, T>,
}

/// Where the loop is.
struct Progress {
    /// The next batch to be delivered.
    cursor: Cursor,
    faults: u64,
    /// Whether an iteration of the cursor's epoch has begun. The next one then starts a new epoch.
    begun: bool,
    /// Whether an iterator is under way.
    live: bool,
    /// The steps in a whole epoch: the one that was begun last, or else the first.
    steps: u64,
}

impl Progress {
    /// Where a new iteration would start.
    fn upcoming(&self) -> Cursor {
        if self.begun { self.cursor.next_epoch() } else { self.cursor }
    }
}

// The parameters here are arbitrary. They let `Loader::builder` be called without naming any.
impl Loader<i64, Host> {
    /// Starts to build a loader over `dataset`, whatever its samples and for any backend.
    pub fn builder<D: IntoDataset>(dataset: D) -> LoaderBuilder<D::Item> {
        LoaderBuilder::over_dataset(dataset.into_dataset())
    }
}

impl<S: Sample, T: Target> Loader<S, T> {
    /// The epochs that remain before epoch `end`, each an iterator over its batches.
    ///
    /// A resumed loader goes on where it was. After a `break` or an error, the next epoch starts.
    pub fn epochs(&self, end: u64) -> Epochs<'_, S, T> {
        Epochs::new(self, end)
    }

    /// One epoch, as in `for batch in &loader`. A second iterator beside a live one yields an error.
    pub fn iter(&self) -> Epoch<'_, S, T> {
        Epoch::begin(self)
    }

    /// The number of steps that this rank takes in a whole epoch.
    #[allow(clippy::len_without_is_empty, reason = "`build` refuses an empty data set")]
    pub fn len(&self) -> usize {
        self.progress.lock().steps as usize
    }

    /// Makes the next iteration run `epoch`.
    ///
    /// It starts from the epoch's beginning, unless the loader was resumed in that epoch and has not
    /// run since. There is no need to call this to reshuffle.
    pub fn set_epoch(&mut self, epoch: u64) {
        let progress = self.progress.get_mut();
        if progress.begun || progress.cursor.epoch != epoch {
            progress.cursor = Cursor::start_of(epoch);
        }
        (progress.begun, progress.live) = (false, false);
        self.prefetch.get_mut().seek(progress.cursor, &self.engine);
    }

    /// Where the loop is, to [`resume`](LoaderBuilder::resume) from. It points at the next batch to
    /// be delivered, however many more have been loaded.
    #[doc(alias = "state_dict")]
    pub fn state(&self) -> State {
        let progress = self.progress.lock();
        State { identity: self.identity.clone(), cursor: progress.cursor, faults: progress.faults }
    }

    /// What the loader has done so far, and where the time went.
    pub fn report(&self) -> Report {
        self.engine.report()
    }
}

impl<'a, S: Sample, T: Target> IntoIterator for &'a Loader<S, T> {
    type Item = crate::Result<T::Step<S>>;
    type IntoIter = Epoch<'a, S, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<S: Sample, T: Target> fmt::Debug for Loader<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("len", &self.len())
            .field("state", &self.state())
            .finish_non_exhaustive()
    }
}

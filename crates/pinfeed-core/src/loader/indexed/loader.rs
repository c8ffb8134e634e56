//! The loader that users hold.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;

use super::progress::{Progress, Running};
use super::step_count::StepCount;
use crate::loader::state::Identity;
use crate::{Feed, Order, Report, Sample, State, Target};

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
    pub(super) running: Arc<Running>,
    pub(super) backends: Arc<[T::Backend]>,
    pub(super) identity: Identity,
    pub(super) order: Order,
    pub(super) step_count: Mutex<StepCount>,
    pub(super) sample: PhantomData<fn() -> S>,
}

impl<S: Sample, T: Target> Loader<S, T> {
    /// One epoch, as [`iter`](Self::iter) gives it, in an iterator that borrows nothing and can be polled.
    pub fn feed(&self) -> Feed<S, T> {
        Feed::new(self.running.begin(true).1, &self.backends)
    }

    /// The number of steps that this rank takes in a whole epoch.
    #[allow(clippy::len_without_is_empty, reason = "`build` refuses an empty data set")]
    pub fn len(&self) -> usize {
        self.running.progress.lock().steps as usize
    }

    /// The number of samples that this rank is dealt in the whole of the [`state`](Self::state)'s epoch, with any
    /// that will be skipped as bad.
    pub fn samples(&self) -> usize {
        let epoch = self.running.progress.lock().cursor.epoch;
        self.step_count.lock().samples_of(epoch) as usize
    }

    /// Makes the next iteration run `epoch`.
    ///
    /// It starts from the epoch's beginning, unless the loader was resumed in that epoch and has not
    /// run since. There is no need to call this to reshuffle. It ends a [`Feed`] that is still live.
    pub fn set_epoch(&mut self, epoch: u64) {
        self.running.set_epoch(epoch);
    }

    /// Where the loop is, to [`resume`](crate::LoaderBuilder::resume) from. It points at the next batch to
    /// be delivered, however many more have been loaded.
    #[doc(alias = "state_dict")]
    pub fn state(&self) -> State {
        let Progress { cursor, faults, .. } = *self.running.progress.lock();
        State { identity: self.identity.clone(), cursor, faults, regimes: self.order.regimes(cursor.epoch) }
    }

    /// The number of steps before the next one, over all epochs: for a learning rate's schedule, say.
    ///
    /// Like the [`state`](Self::state), it is a position, and so goes on after a resume. It counts earlier epochs
    /// as whole, and in steps of this loader's size, whatever was skipped or has changed since.
    #[doc(alias = "global_step")]
    pub fn step(&self) -> u64 {
        let cursor = self.running.progress.lock().cursor;
        self.step_count.lock().before(cursor)
    }

    /// What the loader has done so far, and where the time went.
    pub fn report(&self) -> Report {
        let reached = self.running.progress.lock().reached.clone();
        let sources = reached.map_or_else(Vec::new, |(plan, position)| plan.shares(position));
        Report { sources, ..self.running.engine.report() }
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

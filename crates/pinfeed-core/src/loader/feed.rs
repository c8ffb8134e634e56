//! The one iterator under both loaders.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use crate::engine::{Deliver, Engine};
use crate::meter::LoopClock;
use crate::{Error, Result, Sample, Target};

/// One iteration of a loader, whatever its samples and backends. It ends when it is dropped.
pub(super) trait Iteration: Send + Sync {
    fn engine(&self) -> &Engine;

    /// Has `deliver` take the batches of the next step.
    fn poll(&mut self, deadline: Option<Instant>, deliver: &mut Deliver<'_>) -> Poll<Option<Result<()>>>;

    /// `None` for a stream.
    fn steps_left(&self) -> Option<usize>;
}

/// The batches of one epoch or of a stream, as an iterator that keeps its loader running and borrows nothing.
///
/// It suits a struct that holds its own iterator, a thread, or another language. It ends after an error.
///
/// ```
/// # use pinfeed_core::Host;
/// use std::task::Poll;
/// use std::time::Duration;
///
/// let mut feed = pinfeed_core::loader(vec![0.5_f32; 100]).batch_size(10).build(Host)?.feed();
/// loop {
///     match feed.poll(Duration::from_millis(100)) {
///         Poll::Ready(Some(batch)) => assert_eq!(batch?.shape(), [10]),
///         Poll::Ready(None) => break,
///         Poll::Pending => println!("still loading"),
///     }
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[must_use = "batches are taken only when this is iterated"]
pub struct Feed<S: Sample, T: Target> {
    phase: Phase,
    backends: Arc<[T::Backend]>,
    sample: PhantomData<fn() -> S>,
}

enum Phase {
    Live {
        clock: LoopClock,
        iteration: Box<dyn Iteration>,
        /// Whether the last poll left its step still to come.
        is_waiting: bool,
    },
    Refused(Error),
    Ended,
}

impl<S: Sample, T: Target> Feed<S, T> {
    /// With an error, that is its one item.
    pub(super) fn new(iteration: Result<impl Iteration + 'static>, backends: &Arc<[T::Backend]>) -> Self {
        let phase = iteration.map_or_else(Phase::Refused, |iteration| {
            let clock = LoopClock::start(iteration.engine().meter.clone());
            Phase::Live { clock, iteration: Box::new(iteration), is_waiting: false }
        });
        Self { phase, backends: backends.clone(), sample: PhantomData }
    }

    /// Waits up to `timeout` for what [`next`](Iterator::next) would give. After `Pending`, the work goes on.
    ///
    /// The loader's own timeouts count the time of all polls for a step. With 0 workers the step is made in
    /// this call, however long that takes.
    pub fn poll(&mut self, timeout: Duration) -> Poll<Option<Result<T::Step<S>>>> {
        self.poll_until(Instant::now().checked_add(timeout))
    }

    fn poll_until(&mut self, deadline: Option<Instant>) -> Poll<Option<Result<T::Step<S>>>> {
        let Phase::Live { clock, iteration, is_waiting } = &mut self.phase else {
            let Phase::Refused(error) = std::mem::replace(&mut self.phase, Phase::Ended) else {
                return Poll::Ready(None);
            };
            return Poll::Ready(Some(Err(error)));
        };
        let (factory, backends, mut batches) =
            (iteration.engine().maker.factory.clone(), &self.backends, Vec::new());
        let outcome = ready!(clock.time_poll(|| {
            if !std::mem::replace(is_waiting, true) && iteration.steps_left() != Some(0) {
                factory.rings.iter().zip(&**backends).for_each(|(ring, backend)| ring.expect_batch(backend));
            }
            iteration.poll(deadline, &mut |device, ticket| {
                batches.push(factory.rings[device].deliver::<S, _>(ticket, &backends[device])?);
                Ok(())
            })
        }));
        *is_waiting = false;
        drop(factory);
        if !matches!(outcome, Some(Ok(()))) {
            self.phase = Phase::Ended;
        }
        Poll::Ready(outcome.map(|outcome| outcome.map(|()| T::step::<S>(batches))))
    }

    pub(super) fn is_refused(&self) -> bool {
        matches!(self.phase, Phase::Refused(_))
    }
}

impl<S: Sample, T: Target> Iterator for Feed<S, T> {
    type Item = Result<T::Step<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Poll::Ready(item) = self.poll_until(None) {
                return item;
            }
        }
    }

    /// Exact for an epoch, unless an error ends it early.
    fn size_hint(&self) -> (usize, Option<usize>) {
        let steps = match &self.phase {
            Phase::Live { iteration, .. } => iteration.steps_left(),
            Phase::Refused(_) => Some(1),
            Phase::Ended => Some(0),
        };
        (steps.unwrap_or(0), steps)
    }
}

impl<S: Sample, T: Target> FusedIterator for Feed<S, T> {}

impl<S: Sample, T: Target> fmt::Debug for Feed<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").field("remaining", &self.size_hint().1).finish_non_exhaustive()
    }
}

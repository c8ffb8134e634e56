//! A loader whose caller names each batch as it goes, as PyTorch's samplers do. It has no order or state of its own.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use parking_lot::Mutex;

use super::read_ahead::ReadAhead;
use crate::engine::{Deliver, Engine, Prefetch, Supply};
use crate::extension::SourceFacts;
use crate::loader::feed::Iteration;
use crate::make::{BatchItems, Pending};
use crate::order::Step;
use crate::{Backend, Error, Feed, LoaderBuilder, OnFault, Report, Result, Sample};

/// Workers and a ring, for any number of [`BatchQueue`]s.
pub struct DrivenLoader<S, B> {
    running: Arc<Running>,
    backends: Arc<[B]>,
    sample: PhantomData<fn() -> S>,
}

struct Running {
    /// Dropped before the engine, which waits for its thread.
    read_ahead: Option<Mutex<ReadAhead>>,
    engine: Engine,
}

impl<S: Sample, B: Backend> DrivenLoader<S, B> {
    /// The builder's `batch_size` sets only the default depth, and its order plays no part.
    pub fn build(builder: LoaderBuilder<S>, backend: B) -> Result<Self> {
        let LoaderBuilder { pipeline, options, source } = builder;
        options.check(1)?;
        if options.on_fault == OnFault::Replace {
            return Err(Error::argument(
                "a sampler offers no other sample for a bad one's place; skip it instead",
            ));
        }
        let (backends, batch_size): (Arc<[B]>, _) = ([backend].into(), options.batch_size);
        let facts =
            SourceFacts { samples: Some(source.samples), fingerprint: source.catalogue.fingerprint() };
        let mut engine = Engine::start(pipeline, options, &backends, Some(source.catalogue.clone()), facts)?;
        engine.meter.warnings.add_of_data(source.warnings);
        let read_ahead = (source.read_ahead && engine.workers > 0)
            .then(|| ReadAhead::start(Some(source.catalogue), batch_size, &mut engine));
        let running = Arc::new(Running { read_ahead: read_ahead.transpose()?.map(Mutex::new), engine });
        Ok(Self { running, backends, sample: PhantomData })
    }

    /// An empty queue.
    pub fn queue(&self) -> BatchQueue<S, B> {
        let queued =
            Queued { prefetch: Mutex::new(Prefetch::new(Pushed::default())), running: self.running.clone() };
        BatchQueue { queued: Arc::new(queued), backends: self.backends.clone(), sample: PhantomData }
    }

    /// What the loader has done so far, for all its queues.
    pub fn report(&self) -> Report {
        self.running.engine.report()
    }
}

/// Batches in the making. Dropping it and its feeds cancels them.
pub struct BatchQueue<S, B> {
    queued: Arc<Queued>,
    backends: Arc<[B]>,
    sample: PhantomData<fn() -> S>,
}

struct Queued {
    prefetch: Mutex<Prefetch<Pushed>>,
    running: Arc<Running>,
}

impl<S: Sample, B: Backend> BatchQueue<S, B> {
    /// How many batches the caller should keep in it. With no workers that is 0: push each just before it is taken.
    pub fn depth(&self) -> usize {
        self.queued.running.engine.depth()
    }

    /// Starts a batch. Its samples have the generators of the positions from `first` on, in `epoch`.
    pub fn push(&self, epoch: u64, first: u64, indices: Vec<usize>) -> Result<()> {
        let (Running { read_ahead, engine }, step) =
            (&*self.queued.running, Step::listed(epoch, first, indices)?);
        read_ahead.iter().for_each(|read_ahead| read_ahead.lock().push(step.clone()));
        let items = step
            .batches
            .into_iter()
            .map(|positions| BatchItems::Planned { plan: step.plan.clone(), positions });
        self.queued.prefetch.lock().supply.0.push_back(engine.maker.start_step(items));
        Ok(())
    }

    /// Starts a batch of one sample, which is made from `item` as from one of the data set's.
    pub fn push_item<T: Send + 'static>(&self, item: T) -> Result<()> {
        let items = BatchItems::streamed(0, [(0, item)].into_iter())?;
        self.queued.prefetch.lock().supply.0.push_back(self.queued.running.engine.maker.start_step([items]));
        Ok(())
    }

    /// The batches in their order. It ends where none has been pushed, and after an error a new one goes on.
    pub fn feed(&self) -> Feed<S, B> {
        Feed::new(Ok(QueueIteration(self.queued.clone())), &self.backends)
    }
}

#[derive(Default)]
struct Pushed(VecDeque<Vec<Pending>>);

impl Supply for Pushed {
    fn fill(&mut self, _: usize) {}

    fn take(&mut self, _: Option<Instant>) -> Poll<Option<Result<Vec<Pending>>>> {
        Poll::Ready(self.0.pop_front().map(Ok))
    }
}

struct QueueIteration(Arc<Queued>);

impl Iteration for QueueIteration {
    fn engine(&self) -> &Engine {
        &self.0.running.engine
    }

    fn poll(&mut self, deadline: Option<Instant>, deliver: &mut Deliver<'_>) -> Poll<Option<Result<()>>> {
        self.0.prefetch.lock().poll(self.engine(), deadline, deliver).map_ok(drop)
    }

    fn steps_left(&self) -> Option<usize> {
        None
    }
}

impl Drop for QueueIteration {
    fn drop(&mut self) {
        self.engine().warn_of_conditions();
    }
}

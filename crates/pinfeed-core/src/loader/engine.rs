//! What loaders over data sets and over streams share: the pool, the rings, and delivery to the loop.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::options::Options;
use super::{Launch, RingOf, Target};
use crate::batch::{Catalogue, Factory, Filled, Pending, Pipeline};
use crate::extension::Extensions;
use crate::pool::{Pool, Threads, Worker};
use crate::report::{Facts, Held, Meter, Trace};
use crate::ring::{Backend, Ring, RingUsage};
use crate::sample::Assembler;
use crate::{Context, Error, ErrorKind, Fault, Report, Result, Rng, Sample};

const DEFAULT_DEPTH: usize = 3;

pub(crate) struct Engine<S: Sample, T: Target> {
    pub factory: Arc<Factory<S, RingOf<T>>>,
    pub meter: Arc<Meter>,
    pub workers: usize,
    /// How many steps are in flight. With no workers it is 0, and a step is made when it is asked for.
    pub depth: usize,
    timeout: Option<Duration>,
    max_faults: u64,
    extensions: Arc<Extensions>,
    pub threads: Threads,
}

impl<S: Sample, T: Target> Engine<S, T> {
    /// `dataset` is the catalogue and the length of a source that has them.
    pub fn start(
        pipeline: Pipeline<S>,
        options: Options,
        target: &T,
        dataset: Option<(Arc<dyn Catalogue>, usize)>,
    ) -> Result<Self> {
        let workers = options.workers.unwrap_or_else(Launch::cores_for_this_process);
        // One step more than two samples a worker, as the oldest is often done and waiting.
        let enough = (2 * workers).div_ceil(options.batch_size.saturating_mul(target.backends().len())) + 1;
        let depth = if workers == 0 { 0 } else { options.depth.unwrap_or(enough.max(DEFAULT_DEPTH)) };

        let (catalogue, samples) = dataset.unzip();
        let extensions = Arc::new(
            options.extensions.open(samples).map_err(|cause| Error::keep_or(ErrorKind::Argument, cause))?,
        );
        let open = |backend: &T::Backend| {
            backend.open(depth.max(1)).map_err(|cause| Error::keep_or(ErrorKind::Device, cause))
        };
        let mut rings = target.backends().iter().map(open).collect::<Result<Vec<_>>>()?;

        let trace =
            options.trace.map(|path| Trace::create(path, options.max_trace_bytes, workers, rings.len()));
        let meter = Arc::new(Meter::new(trace.transpose()?));
        for (device, ring) in rings.iter_mut().enumerate().filter(|_| meter.trace.is_some()) {
            let meter = meter.clone();
            ring.observe_copies(Box::new(move |began, ended| meter.trace_copy(device, began, ended)));
        }

        let mut threads = Threads::default();
        let new_worker = |number| {
            Worker::new(number, Context::with_extensions(Rng::new(0), extensions.clone()), meter.clone())
        };
        let pool = Pool::new(workers, &mut threads, new_worker)?;
        let Options { seed, on_fault, retries, timeout, max_faults, .. } = options;
        let factory = Factory {
            pipeline,
            catalogue,
            seed: seed.unwrap_or(0),
            on_fault,
            retries,
            max_pixels: extensions.max_pixels(),
            pool,
            rings,
            started: 0.into(),
        };
        Ok(Self {
            factory: Arc::new(factory),
            meter,
            workers,
            depth,
            timeout,
            max_faults,
            extensions,
            threads,
        })
    }

    /// Tells the rings that the loop has asked for a step.
    pub fn expect_step(&self) {
        self.factory.rings.iter().for_each(Ring::expect_batch);
    }

    /// When a wait that begins now times out.
    pub fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.timeout?)
    }

    /// The error for a wait that timed out, on the sample `index` if one is to blame.
    pub fn timed_out(&self, index: Option<usize>, otherwise: &str) -> Error {
        let timeout = self.timeout.unwrap_or_default();
        match index {
            Some(index) => {
                let cause = format!("it is still loading after the loop has waited {timeout:?}");
                Error::sample(ErrorKind::Timeout, index, self.name_in_a_hurry(index), cause.into())
            }
            None => Error::new(ErrorKind::Timeout, format!("no batch came within {timeout:?}: {otherwise}")),
        }
    }

    /// Asks on a thread that can be left behind, as `name` may need what the stuck `get` holds.
    fn name_in_a_hurry(&self, index: usize) -> Option<String> {
        let catalogue = self.factory.catalogue.clone()?;
        let (sender, name) = crossbeam_channel::bounded(1);
        thread::Builder::new().spawn(move || sender.send(catalogue.name(index))).ok()?;
        name.recv_timeout(Duration::from_secs(1)).ok()?
    }

    /// Waits until the workers have made one step's batches, and checks their faults against the limit.
    pub fn wait(
        &self,
        batches: Vec<Pending<RingOf<T>>>,
        deadline: Option<Instant>,
    ) -> Result<Vec<Filled<RingOf<T>>>> {
        if self.workers == 0 {
            self.factory.pool.work_here();
        }
        let wait = |pending: &Pending<_>| {
            let elsewhere = "the workers are held up in `map_batch` or in another batch";
            pending.wait(deadline).unwrap_or_else(|| Err(self.timed_out(pending.busy_sample(), elsewhere)))
        };
        let filled = batches.iter().map(wait).collect::<Result<Vec<_>>>()?;
        let allowed = self.max_faults.saturating_sub(self.fault_count());
        match filled.iter().flat_map(|batch| &batch.faults).nth(allowed.try_into().unwrap_or(usize::MAX)) {
            None => Ok(filled),
            Some(Fault { index, name, cause, .. }) => {
                let cause = format!(
                    "{cause}; that is more bad samples than the {} that `max_faults` allows",
                    self.max_faults
                );
                Err(Error::sample(ErrorKind::Sample, *index, name.clone(), cause.into()))
            }
        }
    }

    /// Turns one step's batches into the user's tensors.
    pub fn deliver(&self, filled: Vec<Filled<RingOf<T>>>) -> Result<T::Step<S>> {
        let (mut samples, mut faults, mut batches) = (0, Vec::new(), Vec::with_capacity(filled.len()));
        let turn = filled.first().map(|batch| batch.turn);
        for (batch, ring) in filled.into_iter().zip(&self.factory.rings) {
            let columns =
                ring.deliver(batch.ticket).map_err(|cause| Error::keep_or(ErrorKind::Device, cause))?;
            let columns =
                columns.into_iter().zip(batch.present).map(|(column, present)| present.then_some(column));
            batches.push(S::assemble(&mut Assembler::<T::Backend>::new(
                columns.collect(),
                batch.lists,
                batch.host_rows,
            )));
            samples += batch.rows;
            faults.extend(batch.faults);
        }
        self.meter.add_step(turn, samples, faults);
        self.meter
            .memory
            .lock()
            .update(Instant::now(), || Held::by(&self.ring_usage(), &self.extensions.usage()));
        Ok(T::step::<S>(batches))
    }

    pub fn fault_count(&self) -> u64 {
        self.meter.steps.lock().fault_count
    }

    fn ring_usage(&self) -> Vec<RingUsage> {
        self.factory.rings.iter().map(Ring::usage).collect()
    }

    pub fn report(&self) -> Report {
        let facts = Facts {
            workers: self.workers,
            depth: self.depth,
            worker_cpu: self.factory.pool.cpu_times(),
            rings: self.ring_usage(),
            extensions: self.extensions.usage(),
        };
        Report::new(&self.meter, facts, |index| self.factory.name(index))
    }
}

impl<S: Sample, T: Target> Drop for Engine<S, T> {
    fn drop(&mut self) {
        self.factory.pool.close();
        self.factory.rings.iter().for_each(Ring::close);
        // Before the factory, so that the rings and the data set are dropped here and not on a worker.
        drop(std::mem::take(&mut self.threads));
        self.meter.trace.iter().for_each(Trace::flush);
    }
}

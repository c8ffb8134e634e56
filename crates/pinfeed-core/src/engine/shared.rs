//! Starting and ending a loader's threads and rings, and reporting on them.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pinfeed_batch::internal::{
    CopyObserver, Locality, Residence, Ring, RingSettings, RingUsage, error_of_sample, keep_or, new_scratch,
};

use super::depth::Depth;
use super::options::Options;
use crate::extension::{Extensions, SourceFacts};
use crate::make::{Catalogue, Factory, Maker, Pipeline};
use crate::meter::{Meter, Stopwatch, Trace};
use crate::os::{self, CpuTimes};
use crate::pool::{Pool, Threads, Worker};
use crate::report::{Facts, Held, History};
use crate::{Backend, Context, Error, ErrorKind, Fault, Launch, Report, Result, Sample};

pub(crate) struct Engine {
    pub maker: Maker,
    pub meter: Arc<Meter>,
    pub workers: usize,
    pub(super) depth: Mutex<Depth>,
    pub(super) timeout: Option<Duration>,
    pub(super) device_timeout: Option<Duration>,
    pub(super) max_faults: u64,
    /// With no workers: the one that runs on the loop's thread, and its CPU time if that is known.
    own_worker: Option<Mutex<Worker>>,
    own_cpu: Mutex<Option<Duration>>,
    memory: Mutex<History>,
    pub extensions: Arc<Extensions>,
    pub threads: Threads,
}

/// Opens the ring of the device with this number.
type OpenRing<'a> = dyn Fn(usize, &RingSettings) -> Result<Ring> + 'a;

impl Engine {
    /// `catalogue` is that of a data set, and `source` what is known of it.
    pub fn start<S: Sample>(
        pipeline: Pipeline<S>,
        options: Options,
        backends: &[impl Backend],
        catalogue: Option<Arc<dyn Catalogue>>,
        source: SourceFacts,
    ) -> Result<Self> {
        let needs_whole_batch = S::NEEDS_WHOLE_BATCH || options.needs_whole_batch;
        let open_ring = |device: usize, settings: &RingSettings| Ring::open(&backends[device], settings);
        Self::start_untyped(
            options,
            catalogue,
            source,
            (backends.len(), &open_ring),
            Box::new(move |factory| Maker::new(factory, pipeline, needs_whole_batch)),
        )
    }

    fn start_untyped(
        options: Options,
        catalogue: Option<Arc<dyn Catalogue>>,
        source: SourceFacts,
        (devices, open_ring): (usize, &OpenRing<'_>),
        new_maker: Box<dyn FnOnce(Factory) -> Maker + '_>,
    ) -> Result<Self> {
        let Options { seed, on_fault, retries, timeout, device_timeout, max_faults, is_resident, .. } =
            options;
        let workers = options.workers.unwrap_or_else(Launch::cores_for_this_process);
        let depth = Depth::new(options.depth, workers, options.batch_size.saturating_mul(devices));
        let residence = if is_resident { Some(residence_of(catalogue.as_deref())?) } else { None };
        let extensions =
            Arc::new(options.extensions.open(source).map_err(|cause| keep_or(ErrorKind::Argument, cause))?);
        let trace = options.trace.map(|path| Trace::create(path, options.max_trace_bytes, workers, devices));
        let meter = Arc::new(Meter::new(workers, trace.transpose()?, options.is_quiet));

        let ring = |device| {
            let traced = meter.trace.is_some().then(|| meter.clone());
            let observer = traced.map(|meter| {
                Arc::new(move |began, ended| meter.trace_copy(device, began, ended)) as CopyObserver
            });
            open_ring(
                device,
                &RingSettings {
                    depth: depth.steps.max(1),
                    timeout: device_timeout,
                    residence: residence.clone(),
                    observer,
                },
            )
        };
        let rings = (0..devices).map(ring).collect::<Result<Vec<_>>>()?;
        let ranks = Launch::from_env().map_or(1, |launch| launch.local_world());
        let locality = rings.iter().map(Ring::locality).collect::<Option<_>>();
        let locality = locality.and_then(|gpus| Locality::for_workers(gpus, workers, ranks));

        let (shared, timed) = (extensions.clone(), meter.clone());
        let new_worker = move |number| {
            let context = Context::with_scratch(new_scratch(shared.clone(), residence.clone()));
            Worker::new(context, Stopwatch::new(timed.clone(), number))
        };
        let (pool, seed, started) = (Pool::new(workers), seed.unwrap_or(0), Default::default());
        let factory = Factory {
            catalogue,
            seed,
            on_fault,
            retries,
            is_resident,
            pool: pool.clone(),
            meter: meter.clone(),
            rings,
            started,
        };
        let mut engine = Self {
            maker: new_maker(factory),
            meter,
            workers,
            depth: Mutex::new(depth),
            timeout,
            device_timeout,
            max_faults,
            own_worker: (workers == 0).then(|| Mutex::new(new_worker(0))),
            own_cpu: Mutex::new(Some(Duration::ZERO)),
            memory: Mutex::default(),
            extensions: extensions.clone(),
            threads: Threads::default(),
        };
        if workers > 0 {
            pool.start(workers, &mut engine.threads, move |number| {
                locality.iter().for_each(Locality::enter);
                (new_worker(number), extensions.enter())
            })?;
        }
        Ok(engine)
    }

    pub fn rings(&self) -> &[Ring] {
        &self.maker.factory.rings
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.maker.factory.pool
    }

    /// How many steps are to be in flight.
    pub fn depth(&self) -> usize {
        self.depth.lock().steps
    }

    /// Makes what has been started on this thread, if the loader has no workers.
    pub fn work_here(&self) {
        let Some(own) = &self.own_worker else { return };
        // The kernel's finer figures cost too much to read for each batch.
        let (began, _entered) = (os::thread_cpu(), self.extensions.enter());
        self.pool().work(&mut own.lock());
        let (spent, mut cpu) = (os::thread_cpu().zip(began), self.own_cpu.lock());
        *cpu = cpu.zip(spent).map(|(before, (ended, began))| before + ended.saturating_sub(began));
    }

    /// The error for a wait for the workers that timed out on the batch numbered `turn`.
    pub(super) fn stuck(&self, turn: u64, timeout: Duration) -> Error {
        let Some(index) = self.meter.busy_sample(turn) else {
            let cause = "the workers are held up in `map_batch` or in another batch";
            return Error::new(ErrorKind::Timeout, format!("no batch came within {timeout:?}: {cause}"));
        };
        let cause = format!("it is still loading after the loop has waited {timeout:?}");
        error_of_sample(ErrorKind::Timeout, index, self.name_in_a_hurry(index), cause.into())
    }

    /// Asks on a thread that can be left behind, as `name` may need what the stuck `get` holds.
    fn name_in_a_hurry(&self, index: usize) -> Option<String> {
        let catalogue = self.maker.factory.catalogue.clone()?;
        let (sender, name) = crossbeam_channel::bounded(1);
        thread::Builder::new().spawn(move || sender.send(catalogue.name(index))).ok()?;
        name.recv_timeout(Duration::from_secs(1)).ok()?
    }

    pub fn fault_count(&self) -> u64 {
        self.meter.steps.lock().fault_count
    }

    /// Refuses the first of these new `faults` that is past the limit.
    pub fn check_faults<'a>(&self, mut faults: impl Iterator<Item = &'a Fault>) -> Result<()> {
        let allowed = self.max_faults.saturating_sub(self.fault_count()).try_into().unwrap_or(usize::MAX);
        faults.nth(allowed).map_or(Ok(()), |fault| Err(fault.past(self.max_faults)))
    }

    pub(super) fn watch_memory(&self) {
        self.memory.lock().update(Instant::now(), || Held::by(&self.ring_usage(), &self.extensions.usage()));
    }

    /// Prints the warnings that have come to hold, for a program that never asks for the report.
    pub fn warn_of_conditions(&self) {
        Report::warnings(&self.meter, self.extensions.usage(), None);
    }

    fn ring_usage(&self) -> Vec<RingUsage> {
        self.rings().iter().map(Ring::usage).collect()
    }

    pub fn report(&self) -> Report {
        let worker_cpu = match &self.own_worker {
            Some(_) => self.own_cpu.lock().map(|user| CpuTimes { user, ..CpuTimes::default() }),
            None => self.pool().cpu_times(),
        };
        let facts = Facts {
            workers: self.workers,
            depth: self.depth(),
            worker_cpu,
            rings: self.ring_usage(),
            extensions: self.extensions.usage(),
        };
        let history = self.memory.lock().clone();
        Report::new(&self.meter, &history, facts, |index| self.maker.factory.name(index))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.pool().close();
        self.extensions.outlook.pass(u64::MAX);
        self.rings().iter().for_each(Ring::close);
        // Before the maker, so that the rings and the data set are dropped here and not on a worker.
        drop(std::mem::take(&mut self.threads));
        self.meter.trace.iter().for_each(Trace::flush);
    }
}

fn residence_of(catalogue: Option<&dyn Catalogue>) -> Result<Arc<Residence>> {
    Residence::new(catalogue.map(Catalogue::stored_arrays).unwrap_or_default()).map(Arc::new).ok_or_else(|| {
        Error::argument(
            "`resident(true)` needs a data set of arrays, such as `Array`, `Cifar`, `Tokens`, `from_tensor` or a \
             row-major ndarray, and this one has none",
        )
    })
}

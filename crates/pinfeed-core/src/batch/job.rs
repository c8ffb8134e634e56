//! One batch in the making: calling the user's code for its rows, and handing it over.

use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::Sender;
use parking_lot::Mutex;

use super::fault::{is_passing, kind_of};
use super::pending::Watch;
use super::pipeline::Load;
use super::troubles::Troubles;
use super::{Factory, Filled, Pending, Rows};
use crate::panic::catch;
use crate::pool::{Pass, Worker};
use crate::report::{Span, Stage};
use crate::ring::{BatchLayout, OpenSlot, Ring, Slot};
use crate::rng::Purpose;
use crate::sample::{Description, HostValues};
use crate::{BoxError, Context, Error, ErrorKind, Result, Rng, Sample};

/// The pause before a first retry. It grows fourfold each time, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(640);

/// The sample that is to fill a row: the planned one, or a replacement.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub row: usize,
    pub index: usize,
    /// 0 for the planned sample.
    pub attempt: u32,
}

/// A call into the user's code that failed or panicked.
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub cause: BoxError,
}

pub(super) struct Job<S, R: Ring> {
    pub factory: Arc<Factory<S, R>>,
    rows: Rows,
    pub len: usize,
    pub epoch: u64,
    first_position: u64,
    sample_rngs: Rng,
    device: usize,
    turn: u64,
    watch: Arc<Watch>,
    outcome: Sender<Result<Filled<R>>>,
    pub troubles: Mutex<Troubles>,
}

impl<S: Sample, R: Ring> Job<S, R> {
    pub fn new(factory: Arc<Factory<S, R>>, rows: Rows, device: usize, turn: u64) -> (Self, Pending<R>) {
        let (epoch, first_position, len) = match &rows {
            Rows::Planned { plan, positions } => {
                (plan.epoch, positions.start, (positions.end - positions.start) as usize)
            }
            Rows::Streamed { first, numbers, .. } => (0, *first, numbers.len()),
        };
        let sample_rngs = Rng::for_epoch(factory.seed, epoch, Purpose::Sample);
        let (pending, outcome, watch) = Pending::new(len);
        let troubles = Mutex::default();
        (
            Self {
                factory,
                rows,
                len,
                epoch,
                first_position,
                sample_rngs,
                device,
                turn,
                watch,
                outcome,
                troubles,
            },
            pending,
        )
    }

    /// Queues the pass over `rows` rows that `with` makes of this job.
    pub fn queue<P: Pass>(self, rows: usize, with: impl FnOnce(Self) -> P) {
        let (pool, turn, cancellation) =
            (self.factory.pool.clone(), self.turn, self.watch.cancellation.clone());
        pool.push(turn, rows, cancellation, with(self));
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.watch.cancellation.is_cancelled()
    }

    /// Whether a sample can be loaded a second time, which a stream's cannot.
    pub fn can_reload(&self) -> bool {
        matches!(self.rows, Rows::Planned { .. })
    }

    #[inline]
    pub fn planned(&self, row: usize) -> Candidate {
        let index = match &self.rows {
            Rows::Planned { plan, .. } => plan.index(self.first_position + row as u64),
            Rows::Streamed { numbers, .. } => numbers[row],
        };
        Candidate { row, index, attempt: 0 }
    }

    /// The sample that takes the place of a bad one. A stream has none.
    pub fn replacement(&self, Candidate { row, attempt, .. }: Candidate) -> Option<Candidate> {
        let Rows::Planned { plan, .. } = &self.rows else { return None };
        let index = plan.replacement(self.first_position + row as u64, attempt);
        Some(Candidate { row, index, attempt: attempt + 1 })
    }

    /// What `load` makes of the planned sample of each of `rows`, timed as the stage of loading.
    #[inline]
    pub fn load_rows<T>(
        &self,
        rows: Range<usize>,
        worker: &mut Worker,
        mut load: impl FnMut(Candidate, &mut Worker) -> Option<T>,
    ) -> Vec<T> {
        let mut loaded = Vec::with_capacity(rows.len());
        for row in rows.take_while(|_| !self.is_cancelled()) {
            let planned = self.planned(row);
            worker.stopwatch.start_load(&mut worker.context);
            if let Some(value) = load(planned, worker) {
                loaded.push(value);
            }
            worker.stopwatch.end_load(planned.index, &mut worker.context);
        }
        worker.stopwatch.end_stage(Stage::Load);
        loaded
    }

    /// Reads and maps one sample.
    #[inline]
    pub fn load<T>(&self, load: &Load<T>, candidate: Candidate, context: &mut Context) -> Result<T, Failure> {
        self.call(candidate, self.can_reload(), || {
            (context.epoch, context.index) = (self.epoch, candidate.index);
            context.rng = self.sample_rngs.branch(self.first_position + candidate.row as u64);
            let item = match &self.rows {
                Rows::Planned { .. } => None,
                Rows::Streamed { cells, .. } => Some(cells.cell(candidate.row)),
            };
            load(item, context)
        })
    }

    /// Readies `context` for `map_batch`.
    pub fn enter_batch(&self, context: &mut Context) {
        (context.epoch, context.index) = (self.epoch, self.planned(0).index);
        context.rng =
            Rng::for_epoch(self.factory.seed, self.epoch, Purpose::Batch).branch(self.first_position);
    }

    #[inline]
    pub fn describe(
        &self,
        sample: &S,
        candidate: Candidate,
        description: &mut Description,
    ) -> Result<(), Failure> {
        self.call(candidate, false, || {
            description.clear();
            description.max_pixels = self.factory.max_pixels;
            sample.describe(description)
        })
    }

    /// Writes `sample` as `row` of `slot`, and returns its values that stay on the host.
    #[inline]
    pub fn write(
        &self,
        sample: &S,
        candidate: Candidate,
        (slot, row): (&OpenSlot<impl Slot>, usize),
        worker: &mut Worker,
    ) -> Result<HostValues, Failure> {
        let _span = Span::Decode(candidate.index).enter();
        self.call(candidate, true, || {
            sample.write(&mut slot.row(row, &mut worker.staging, &mut worker.context.scratch))
        })?;
        Ok(std::mem::take(&mut worker.staging.host_values))
    }

    /// Calls the user's code on behalf of `candidate`, and again after a passing error if `may_retry`.
    #[inline]
    fn call<T>(
        &self,
        candidate: Candidate,
        may_retry: bool,
        mut call: impl FnMut() -> Result<T, BoxError>,
    ) -> Result<T, Failure> {
        let (mut retries_left, mut pause) = (if may_retry { self.factory.retries } else { 0 }, FIRST_PAUSE);
        self.watch.inside(candidate.row, candidate.index, || {
            loop {
                match catch(&mut call) {
                    Ok(Ok(value)) => return Ok(value),
                    Ok(Err(cause)) if retries_left > 0 && is_passing(&*cause) && !self.is_cancelled() => {
                        thread::sleep(pause)
                    }
                    Ok(Err(cause)) => return Err(Failure { kind: kind_of(&*cause), cause }),
                    Err(panic) => return Err(Failure { kind: ErrorKind::Panic, cause: panic.into() }),
                }
                (retries_left, pause) = (retries_left - 1, LONGEST_PAUSE.min(pause * 4));
            }
        })
    }

    /// A slot for `rows` samples that fit `description`, of which the sample `index` is one.
    pub fn open_slot(
        &self,
        description: Description,
        rows: usize,
        each: &[&Description],
        index: usize,
    ) -> Result<OpenSlot<R::Slot>> {
        let ring = &self.factory.rings[self.device];
        let layout = BatchLayout::new(description, rows, each, ring.converts())
            .map_err(|cause| self.blame(index, Failure { kind: ErrorKind::Mismatch, cause }))?;
        OpenSlot::acquire(layout, |columns| ring.acquire(columns))
            .map_err(|cause| Error::new(ErrorKind::Device, cause))
    }

    /// Sends a filled slot, less its `gaps`, to the device.
    pub fn submit(
        &self,
        slot: OpenSlot<R::Slot>,
        gaps: &[usize],
        mut host_rows: Vec<(usize, HostValues)>,
    ) -> Result<Filled<R>> {
        let (slot, layout) = slot.finish(gaps);
        let present = layout.present();
        let ticket = self.factory.rings[self.device].submit(slot, layout.columns);
        host_rows.sort_by_key(|(row, _)| *row);
        Ok(Filled {
            ticket: ticket.map_err(|cause| Error::keep_or(ErrorKind::Device, cause))?,
            turn: self.turn,
            rows: layout.rows,
            present,
            lists: layout.description.lists,
            host_rows: host_rows.into_iter().map(|(_, values)| values).collect(),
            faults: self.troubles.lock().take_faults(),
        })
    }

    /// Hands the batch to the loop.
    pub fn conclude(self, outcome: Result<Filled<R>>) {
        // The loop may have moved on, and then the batch is dropped here.
        let _ = self.outcome.send(outcome);
    }
}

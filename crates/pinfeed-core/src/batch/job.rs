//! One batch in the making: calling the user's code for its rows, and keeping what went wrong.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::Sender;
use parking_lot::Mutex;

use super::fault::is_passing;
use super::pending::Watch;
use super::pipeline::Load;
use super::{Factory, Fault, Filled, OnFault, Pending, Rows};
use crate::panic::catch;
use crate::pool::{Pass, Worker};
use crate::report::Span;
use crate::ring::{BatchLayout, OpenSlot, Ring, Slot};
use crate::rng::Purpose;
use crate::sample::{Description, HostValues};
use crate::{BoxError, Context, Error, ErrorKind, Result, Rng, Sample};

/// A row whose sample and this many stand-ins are all bad is an error.
const MAX_REPLACEMENTS: u32 = 64;

/// The pause before a first retry. It grows fourfold each time, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(640);

/// The sample that is to fill a row: the planned one, or a replacement.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub row: usize,
    pub index: usize,
    /// 0 for the planned sample.
    attempt: u32,
}

/// A call into the user's code that failed or panicked.
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub cause: BoxError,
}

#[derive(Default)]
pub(super) struct Troubles {
    /// Samples that were skipped or replaced.
    forgiven: Vec<(Candidate, Fault)>,
    /// Rows left empty.
    pub skipped: Vec<usize>,
    /// The error of the lowest row that has one, so that timing does not choose the message.
    fatal: Option<(usize, Error)>,
}

pub(super) struct Job<S, R: Ring> {
    pub factory: Arc<Factory<S, R>>,
    rows: Rows,
    pub len: usize,
    epoch: u64,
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

    /// Queues the pass that `with` makes of this job.
    pub fn queue<P: Pass>(self, with: impl FnOnce(Self) -> P) {
        let (pool, turn) = (self.factory.pool.clone(), self.turn);
        pool.push(turn, with(self));
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.watch.is_cancelled()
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
                    Ok(Err(cause)) if retries_left > 0 && is_passing(&cause) && !self.is_cancelled() => {
                        thread::sleep(pause)
                    }
                    Ok(Err(cause)) => return Err(Failure { kind: ErrorKind::Sample, cause }),
                    Err(panic) => return Err(Failure { kind: ErrorKind::Panic, cause: panic.into() }),
                }
                (retries_left, pause) = (retries_left - 1, LONGEST_PAUSE.min(pause * 4));
            }
        })
    }

    /// Applies the fault policy to a sample that failed, and returns its replacement if it gets one.
    #[cold]
    pub fn forgive(&self, candidate: Candidate, failure: Failure) -> Option<Candidate> {
        let Candidate { row, index, attempt } = candidate;
        let error = self.blame(index, failure);
        if error.kind() != ErrorKind::Sample || self.factory.on_fault == OnFault::Fail {
            self.fail(row, error);
            return None;
        }
        if attempt == MAX_REPLACEMENTS {
            let cause = format!("{}; it was the last of {attempt} bad replacements in a row", error.reason());
            self.fail(row, self.blame(index, Failure { kind: ErrorKind::Sample, cause: cause.into() }));
            return None;
        }
        self.troubles.lock().forgiven.push((candidate, Fault::new(self.epoch, index, &error)));
        match (&self.rows, self.factory.on_fault) {
            (Rows::Planned { plan, .. }, OnFault::Replace) if !self.is_cancelled() => {
                let index = plan.replacement(self.first_position + row as u64, attempt);
                Some(Candidate { row, index, attempt: attempt + 1 })
            }
            _ => {
                self.troubles.lock().skipped.push(row);
                None
            }
        }
    }

    /// What `attempt` gives for `candidate`, or else for the first replacement for which it works.
    #[inline]
    pub fn first_good<T>(
        &self,
        mut candidate: Candidate,
        mut attempt: impl FnMut(Candidate) -> Result<T, Failure>,
    ) -> Option<(Candidate, T)> {
        loop {
            match attempt(candidate) {
                Ok(value) => return Some((candidate, value)),
                Err(failure) => candidate = self.forgive(candidate, failure)?,
            }
        }
    }

    /// The error that names the sample `index`.
    pub fn blame(&self, index: usize, failure: Failure) -> Error {
        Error::sample(failure.kind, index, self.factory.name(index), failure.cause)
    }

    /// Makes the batch an error, on account of `row`.
    pub fn fail(&self, row: usize, error: Error) {
        let fatal = &mut self.troubles.lock().fatal;
        if fatal.as_ref().is_none_or(|(first, _)| row < *first) {
            *fatal = Some((row, error));
        }
    }

    /// The batch's error, if a row has failed or none is left.
    pub fn check(&self) -> Result<()> {
        let mut troubles = self.troubles.lock();
        if let Some((_, error)) = troubles.fatal.take() {
            return Err(error);
        }
        match troubles.forgiven.iter().min_by_key(|(candidate, _)| candidate.row) {
            Some((_, Fault { index, name, cause, .. })) if troubles.skipped.len() == self.len => {
                let cause = format!(
                    "{cause}; all {} samples of its batch are bad, so skipping leaves nothing",
                    self.len
                );
                Err(Error::sample(ErrorKind::Sample, *index, name.clone(), cause.into()))
            }
            _ => Ok(()),
        }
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
        let mut forgiven = std::mem::take(&mut self.troubles.lock().forgiven);
        forgiven.sort_by_key(|(candidate, _)| (candidate.row, candidate.attempt));
        host_rows.sort_by_key(|(row, _)| *row);
        Ok(Filled {
            ticket: ticket.map_err(|cause| Error::new(ErrorKind::Device, cause))?,
            turn: self.turn,
            rows: layout.rows,
            present,
            lists: layout.description.lists,
            host_rows: host_rows.into_iter().map(|(_, values)| values).collect(),
            faults: forgiven.into_iter().map(|(_, fault)| fault).collect(),
        })
    }

    /// Hands the batch to the loop.
    pub fn conclude(self, outcome: Result<Filled<R>>) {
        // The loop may have moved on, and then the batch is dropped here.
        let _ = self.outcome.send(outcome);
    }
}

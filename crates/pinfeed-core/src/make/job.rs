//! One batch in the making: calling the user's code for its rows, and handing it over.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use pinfeed_batch::internal::{
    Description, OpenSlot, Run, Span, Ticket, error_of_sample, is_passing, kind_of,
};

use super::fault_log::{Candidate, Failure, FaultLog};
use super::pipeline::Load;
use super::source::{Given, RunItems};
use super::{BatchItems, Factory, Filled, Pending};
use crate::fault::pause_before_retry;
use crate::meter::{Stage, Stopwatch};
use crate::panic::catch;
use crate::pool::{Cancellation, RowTask, Worker};
use crate::rng::Purpose;
use crate::{BoxError, Context, Error, ErrorKind, Result, Rng, Sample};

/// A resident loader warns of a row that is made on the host and is larger than a label.
const LABEL_BYTES: usize = 64;

pub(super) struct Job {
    pub factory: Arc<Factory>,
    items: BatchItems,
    pub len: usize,
    pub epoch: u64,
    first_position: u64,
    sample_rngs: Rng,
    device: usize,
    turn: u64,
    cancellation: Cancellation,
    outcome: Sender<Result<Filled>>,
    pub faults: Mutex<FaultLog>,
}

impl Job {
    pub fn new(factory: Arc<Factory>, items: BatchItems, device: usize) -> (Self, Pending) {
        let (epoch, first_position, len) = match &items {
            BatchItems::Planned { plan, positions } => {
                (plan.epoch, positions.start, (positions.end - positions.start) as usize)
            }
            BatchItems::Streamed { first, numbers, lanes, .. } => {
                (lanes.as_ref().map_or(0, |lanes| lanes.epoch), *first, numbers.len())
            }
        };
        let sample_rngs = Rng::for_epoch(factory.seed, epoch, Purpose::Sample);
        let turn = factory.started.fetch_add(1, Ordering::Relaxed);
        let ((outcome, receiver), cancellation, faults) =
            (crossbeam_channel::bounded(1), Cancellation::default(), Mutex::default());
        let pending = Pending { turn, outcome: receiver, cancellation: cancellation.clone() };
        (
            Self {
                factory,
                items,
                len,
                epoch,
                first_position,
                sample_rngs,
                device,
                turn,
                cancellation,
                outcome,
                faults,
            },
            pending,
        )
    }

    /// Queues the task over `rows` rows that `with` makes of this job.
    pub fn queue<T: RowTask>(self, rows: usize, with: impl FnOnce(Self) -> T) {
        let (factory, turn, cancellation) = (self.factory.clone(), self.turn, self.cancellation.clone());
        factory.pool.push(turn, rows, cancellation, Box::new(with(self)));
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Whether a sample can be loaded a second time, which a stream's cannot.
    #[inline]
    pub fn can_reload(&self) -> bool {
        matches!(self.items, BatchItems::Planned { .. })
    }

    /// The index of the sample that is planned for `row`.
    #[inline]
    pub fn planned(&self, row: usize) -> usize {
        match &self.items {
            BatchItems::Planned { plan, .. } => plan.index(self.first_position + row as u64),
            BatchItems::Streamed { numbers, .. } => numbers[row],
        }
    }

    #[inline]
    fn position(&self, row: usize) -> u64 {
        match &self.items {
            BatchItems::Streamed { numbers, lanes: Some(_), .. } => numbers[row] as u64,
            _ => self.first_position + row as u64,
        }
    }

    pub fn name(&self, index: usize) -> Option<String> {
        match &self.items {
            BatchItems::Streamed { numbers, lanes: Some(lanes), .. } => {
                (lanes.name)(numbers.iter().position(|&number| number == index)?)
            }
            _ => self.factory.name(index),
        }
    }

    /// The sample that takes the place of a bad one. A stream has none.
    pub fn replacement(&self, Candidate { row, attempt, .. }: Candidate) -> Option<Candidate> {
        let BatchItems::Planned { plan, .. } = &self.items else { return None };
        let index = plan.replacement(self.first_position + row as u64, attempt);
        Some(Candidate { row, index, attempt: attempt + 1 })
    }

    /// Calls `load` for the planned sample of each row of `run`, timed as the stage of loading.
    #[inline]
    pub fn load_run(
        &self,
        run: &mut Run,
        worker: &mut Worker,
        mut load: impl FnMut(Candidate, Given<'_>, &mut Run, &mut Worker),
    ) {
        let Some(mut items) = self.fetch(run, worker) else { return };
        for (place, row) in run.rows().enumerate().take_while(|_| !self.is_cancelled()) {
            let planned = Candidate { row, index: worker.indices[place], attempt: 0 };
            worker.stopwatch.start_load(&mut worker.context);
            load(planned, items.as_mut().and_then(|items| items.given(place)), run, worker);
            worker.stopwatch.end_load(planned.index, &mut worker.context);
        }
        worker.stopwatch.end_stage(Stage::Load);
    }

    /// Sets the worker's indices to those of `run`, and gives its items if they come all at once. The outer
    /// `None` means that the run is not to be loaded.
    fn fetch(&self, run: &mut Run, worker: &mut Worker) -> Option<Option<Box<dyn RunItems>>> {
        if self.is_cancelled() {
            return None;
        }
        let Worker { indices, stopwatch, .. } = worker;
        indices.clear();
        indices.extend(run.rows().map(|row| self.planned(row)));
        if let BatchItems::Streamed { items, .. } = &self.items {
            return Some(Some(items.take(run)));
        }
        let (catalogue, row, wanted) = (self.factory.catalogue.as_ref()?, run.rows().start, indices.len());
        let failure = match stopwatch
            .inside(self.turn, row, indices[0], || catch(|| catalogue.get_many(indices)))
        {
            Ok(None) => return Some(None),
            Ok(Some(items)) if items.len() == wanted => {
                stopwatch.end_stage(Stage::Fetch);
                return Some(Some(items));
            }
            Ok(Some(items)) => Failure::new(
                ErrorKind::Argument,
                format!("`get_many` gave {} samples for {wanted} indices", items.len()),
            ),
            Err(panic) => Failure::new(ErrorKind::Panic, format!("`get_many`, from this sample on, {panic}")),
        };
        let error = self.blame(indices[0], failure);
        self.faults.lock().fail(row, error);
        None
    }

    /// Reads and maps one sample.
    #[inline]
    pub fn load<T>(
        &self,
        load: &Load<T>,
        candidate: Candidate,
        mut given: Given<'_>,
        worker: &mut Worker,
    ) -> Result<T, Failure> {
        let Worker { context, stopwatch, .. } = worker;
        self.call(candidate, stopwatch, self.can_reload(), || {
            (context.epoch, context.index) = (self.epoch, candidate.index);
            context.rng = self.sample_rngs.branch(self.position(candidate.row));
            load(given.take(), context)
        })
    }

    /// Readies `context` for `map_batch`.
    pub fn enter_batch(&self, context: &mut Context) {
        (context.epoch, context.index) = (self.epoch, self.planned(0));
        context.rng =
            Rng::for_epoch(self.factory.seed, self.epoch, Purpose::Batch).branch(self.first_position);
    }

    /// Sets the worker's description to that of `sample`.
    #[inline]
    pub fn describe(
        &self,
        sample: &impl Sample,
        candidate: Candidate,
        worker: &mut Worker,
    ) -> Result<(), Failure> {
        let Worker { context, description, stopwatch, .. } = worker;
        self.call(candidate, stopwatch, false, || {
            description.clear();
            sample.describe_columns(description, &mut context.scratch)
        })
    }

    /// Writes `sample` as `row` of `slot`.
    #[inline]
    pub fn write(
        &self,
        sample: &impl Sample,
        candidate: Candidate,
        (slot, run, row): (&OpenSlot, &mut Run, usize),
        worker: &mut Worker,
    ) -> Result<(), Failure> {
        let _span = Span::Decode(candidate.index).enter();
        let Worker { context, stopwatch, .. } = worker;
        self.call(candidate, stopwatch, true, || {
            slot.write_row(run, row, &mut context.scratch, |row| sample.write_columns(row))
        })
    }

    /// Calls the user's code on behalf of `candidate`, and again after a passing error if `may_retry`.
    #[inline]
    fn call<T>(
        &self,
        candidate: Candidate,
        stopwatch: &Stopwatch,
        may_retry: bool,
        mut call: impl FnMut() -> Result<T, BoxError>,
    ) -> Result<T, Failure> {
        let (retries, mut tried) = (if may_retry { self.factory.retries } else { 0 }, 0);
        stopwatch.inside(self.turn, candidate.row, candidate.index, || {
            loop {
                match catch(&mut call) {
                    Ok(Ok(value)) => return Ok(value),
                    Ok(Err(cause)) if tried < retries && is_passing(&*cause) && !self.is_cancelled() => {
                        thread::sleep(pause_before_retry(tried))
                    }
                    Ok(Err(cause)) => return Err(Failure { kind: kind_of(&*cause), cause }),
                    Err(panic) => return Err(Failure::new(ErrorKind::Panic, panic)),
                }
                tried += 1;
            }
        })
    }

    /// The error that names the sample `index`.
    pub fn blame(&self, index: usize, failure: Failure) -> Error {
        error_of_sample(failure.kind, index, self.name(index), failure.cause)
    }

    /// A slot for `rows` samples that fit `description`, of which the sample `index` is one.
    pub fn open_slot(
        &self,
        description: Description,
        rows: usize,
        each: &[&Description],
        index: usize,
    ) -> Result<OpenSlot> {
        if self.factory.is_resident {
            self.check_resident(&description, index)?;
        }
        self.factory.rings[self.device].acquire(description, rows, each).map_err(|error| match error.kind() {
            ErrorKind::Mismatch => self.blame(index, Failure::new(ErrorKind::Mismatch, error.to_string())),
            _ => error,
        })
    }

    /// Makes sure that nothing large crosses to the device in silence.
    fn check_resident(&self, description: &Description, index: usize) -> Result<()> {
        if !description.has_resident_column() {
            let cause = "none of its fields is a view of the data set's arrays, so `resident(true)` has nothing to make \
                         on the device; pass rows on as they are, or leave `resident` out";
            return Err(self.blame(index, Failure::new(ErrorKind::Argument, cause)));
        }
        if let Some((number, row)) = description.computed_column_over(LABEL_BYTES) {
            let text = format!(
                "field {number} ({row}) is made on the host, and is sent at every step despite `resident(true)`"
            );
            self.factory.meter.warnings.add("resident", text);
        }
        Ok(())
    }

    /// Sends a filled slot, less its `gaps`, to the device and the loop. Its slowest work came in runs of `run_len`.
    pub fn submit(self, slot: OpenSlot, gaps: &[usize], run_len: usize) {
        let (ticket, run_len) = (Ticket::submit(slot, gaps), run_len.min(self.len));
        // The loop may have moved on, and then the batch is dropped here.
        let _ = self.outcome.send(Ok(Filled {
            ticket,
            turn: self.turn,
            run_len,
            faults: self.faults.into_inner().into_faults(),
        }));
    }

    /// Hands the loop an error in the batch's place.
    pub fn give_up(self, error: Error) {
        let _ = self.outcome.send(Err(error));
    }
}

//! The way to make a batch whose layout depends on all its samples: load them all, then write them all.

use std::collections::TryReserveError;

use pinfeed_batch::internal::{Description, OpenSlot, RowCells, Run};

use super::agree::agree;
use super::fault_log::{Candidate, Failure};
use super::job::Job;
use super::pipeline::Load;
use super::source::Given;
use crate::meter::Stage;
use crate::pool::{RowTask, TaskKind, Worker};
use crate::{Error, ErrorKind, Sample};

pub(super) fn start<S: Sample>(job: Job, load: Load<S>) {
    let reload = load.clone();
    load_all(
        job,
        move |job, candidate, given, worker| {
            describe(job, job.load(&load, candidate, given, worker)?, candidate, worker)
        },
        move |job, samples, _| after_load(job, reload, samples),
    );
}

/// A sample that is ready to be written.
pub(super) struct Described<S> {
    pub sample: S,
    pub description: Description,
}

pub(super) fn describe<S: Sample>(
    job: &Job,
    sample: S,
    candidate: Candidate,
    worker: &mut Worker,
) -> Result<Described<S>, Failure> {
    job.describe(&sample, candidate, worker)?;
    Ok(Described { sample, description: worker.description.clone() })
}

fn after_load<S: Sample>(job: Job, load: Load<S>, samples: Vec<(Candidate, Described<S>)>) {
    match agree(samples.iter().map(|(_, described)| &described.description)) {
        Ok(shared) => {
            write_all(job, samples, shared, |job, rows, worker| after_failed_write(job, load, rows, worker))
        }
        Err(misfit) => {
            let error =
                job.blame(samples[misfit.place].0.index, Failure::new(ErrorKind::Mismatch, misfit.cause));
            job.give_up(error);
        }
    }
}

/// Skips or replaces the samples that failed. That changes the layout, so all are written again.
fn after_failed_write<S: Sample>(job: Job, load: Load<S>, rows: Vec<Written<S>>, worker: &mut Worker) {
    let keep_or_replace = |Written { candidate, described, failure }| match failure {
        None => Some((candidate, described)),
        Some(failure) => job.first_good(job.forgive(candidate, failure)?, |next| {
            describe(&job, job.load(&load, next, None, worker)?, next, worker)
        }),
    };
    let samples = rows.into_iter().filter_map(keep_or_replace).collect();
    match job.check() {
        Ok(()) => after_load(job, load, samples),
        Err(error) => job.give_up(error),
    }
}

/// Has the workers `load` every row, and then calls `then` with the good ones in order, if there is no error.
pub(super) fn load_all<T: Send + 'static>(
    job: Job,
    load: impl Fn(&Job, Candidate, Given<'_>, &mut Worker) -> Result<T, Failure> + Send + Sync + 'static,
    then: impl FnOnce(Job, Vec<(Candidate, T)>, &mut Worker) + Send + Sync + 'static,
) {
    let rows = job.len;
    match RowCells::new((0..rows).map(|_| None)) {
        Ok(loaded) => job.queue(rows, |job| Loading { job, load, then, loaded }),
        Err(cause) => job.give_up(no_memory(rows, cause)),
    }
}

fn no_memory(rows: usize, cause: TryReserveError) -> Error {
    Error::new(ErrorKind::Device, format!("no memory for a batch of {rows} samples: {cause}"))
}

struct Loading<T, L, F> {
    job: Job,
    load: L,
    then: F,
    loaded: RowCells<Option<(Candidate, T)>>,
}

impl<T: Send + 'static, L, F> RowTask for Loading<T, L, F>
where
    L: Fn(&Job, Candidate, Given<'_>, &mut Worker) -> Result<T, Failure> + Send + Sync + 'static,
    F: FnOnce(Job, Vec<(Candidate, T)>, &mut Worker) + Send + Sync + 'static,
{
    fn kind(&self) -> TaskKind {
        TaskKind::Load
    }

    fn run(&self, run: &mut Run, worker: &mut Worker) {
        let job = &self.job;
        job.load_run(run, worker, |planned, mut given, run, worker| {
            *self.loaded.get(run, planned.row) =
                job.first_good(planned, |candidate| (self.load)(job, candidate, given.take(), worker));
        });
    }

    fn finish(self: Box<Self>, worker: &mut Worker) {
        match self.job.check() {
            Ok(()) => (self.then)(self.job, self.loaded.into_values().flatten().collect(), worker),
            Err(error) => self.job.give_up(error),
        }
    }
}

/// One row of a batch that is being written.
pub(super) struct Written<S> {
    pub candidate: Candidate,
    described: Described<S>,
    pub failure: Option<Failure>,
}

/// Has the workers write `samples`, which fit `shared`, and delivers the batch. If any fails, the
/// slot is given up and `on_failure` takes over.
pub(super) fn write_all<S: Sample>(
    job: Job,
    samples: Vec<(Candidate, Described<S>)>,
    shared: Description,
    on_failure: impl FnOnce(Job, Vec<Written<S>>, &mut Worker) + Send + Sync + 'static,
) {
    let (len, each) =
        (samples.len(), samples.iter().map(|(_, described)| &described.description).collect::<Vec<_>>());
    let opened = job.open_slot(shared, len, &each, samples[0].0.index).and_then(|slot| {
        let unwritten = samples
            .into_iter()
            .map(|(candidate, described)| Some(Written { candidate, described, failure: None }));
        Ok((slot, RowCells::new(unwritten).map_err(|cause| no_memory(len, cause))?))
    });
    match opened {
        Ok((slot, rows)) => job.queue(len, |job| Writing { job, slot, rows, on_failure }),
        Err(error) => job.give_up(error),
    }
}

struct Writing<S, F> {
    job: Job,
    slot: OpenSlot,
    /// A row is taken out while it is written.
    rows: RowCells<Option<Written<S>>>,
    on_failure: F,
}

impl<S: Sample, F: FnOnce(Job, Vec<Written<S>>, &mut Worker) + Send + Sync + 'static> RowTask
    for Writing<S, F>
{
    fn kind(&self) -> TaskKind {
        TaskKind::Write
    }

    fn run(&self, run: &mut Run, worker: &mut Worker) {
        for number in run.rows().take_while(|_| !self.job.is_cancelled()) {
            let mut row = self.rows.get(run, number).take().expect("each row is written once");
            row.failure =
                self.job.write(&row.described.sample, row.candidate, (&self.slot, run, number), worker).err();
            worker.stopwatch.end_sample(row.candidate.index);
            *self.rows.get(run, number) = Some(row);
        }
        worker.stopwatch.end_stage(Stage::Write);
    }

    fn finish(self: Box<Self>, worker: &mut Worker) {
        let Self { job, slot, rows, on_failure } = *self;
        let rows: Vec<_> = rows.into_values().flatten().collect();
        if rows.iter().any(|row| row.failure.is_some()) {
            drop(slot);
            return on_failure(job, rows, worker);
        }
        job.submit(slot, &[], worker.run_len(TaskKind::Load).min(worker.run_len(TaskKind::Write)));
    }
}

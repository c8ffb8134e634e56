//! The way to make a batch whose layout depends on all its samples: load them all, then write them all.

use std::ops::Range;

use parking_lot::Mutex;

use super::agree::agree;
use super::job::{Candidate, Failure, Job};
use super::pipeline::Load;
use super::{Pipeline, collated};
use crate::pool::{Pass, PassKind, Worker};
use crate::report::Stage;
use crate::ring::{OpenSlot, Ring};
use crate::sample::{Description, HostValues};
use crate::{ErrorKind, Result, Sample};

pub(super) fn start<S: Sample, R: Ring>(job: Job<S, R>) {
    match &job.factory.pipeline {
        Pipeline::Each(load) => {
            let load = load.clone();
            load_all(
                job,
                move |job, candidate, worker| load_described(job, &load, candidate, worker),
                after_load,
            );
        }
        Pipeline::Collated { .. } => collated::start(job),
    }
}

/// A sample that is ready to be written.
pub(super) struct Described<S> {
    pub sample: S,
    pub description: Description,
}

pub(super) fn describe<S: Sample, R: Ring>(
    job: &Job<S, R>,
    sample: S,
    candidate: Candidate,
) -> Result<Described<S>, Failure> {
    let mut description = Description::default();
    job.describe(&sample, candidate, &mut description)?;
    Ok(Described { sample, description })
}

fn load_described<S: Sample, R: Ring>(
    job: &Job<S, R>,
    load: &Load<S>,
    candidate: Candidate,
    worker: &mut Worker,
) -> Result<Described<S>, Failure> {
    describe(job, job.load(load, candidate, &mut worker.context)?, candidate)
}

fn after_load<S: Sample, R: Ring>(job: Job<S, R>, samples: Vec<(Candidate, Described<S>)>, _: &mut Worker) {
    match agree(samples.iter().map(|(_, described)| &described.description)) {
        Ok(shared) => write_all(job, samples, shared, after_failed_write),
        Err(misfit) => {
            let failure = Failure { kind: ErrorKind::Mismatch, cause: misfit.cause.into() };
            let error = job.blame(samples[misfit.place].0.index, failure);
            job.conclude(Err(error));
        }
    }
}

/// Skips or replaces the samples that failed. That changes the layout, so all are written again.
fn after_failed_write<S: Sample, R: Ring>(job: Job<S, R>, rows: Vec<Written<S>>, worker: &mut Worker) {
    let Pipeline::Each(load) = &job.factory.pipeline else {
        unreachable!("collated batches have their own way")
    };
    let keep_or_replace = |Written { candidate, described, failure }| match failure {
        None => Some((candidate, described)),
        Some(failure) => {
            job.first_good(job.forgive(candidate, failure)?, |next| load_described(&job, load, next, worker))
        }
    };
    let samples = rows.into_iter().filter_map(keep_or_replace).collect();
    match job.check() {
        Ok(()) => after_load(job, samples, worker),
        Err(error) => job.conclude(Err(error)),
    }
}

/// Has the workers `load` every row, and then calls `then` with the good ones in order, if there is no error.
pub(super) fn load_all<S: Sample, R: Ring, T: Send + 'static>(
    job: Job<S, R>,
    load: impl Fn(&Job<S, R>, Candidate, &mut Worker) -> Result<T, Failure> + Send + Sync + 'static,
    then: impl FnOnce(Job<S, R>, Vec<(Candidate, T)>, &mut Worker) + Send + Sync + 'static,
) {
    let rows = job.len;
    job.queue(rows, |job| Loading { job, load, then, loaded: Mutex::default() });
}

struct Loading<S, R: Ring, T, L, F> {
    job: Job<S, R>,
    load: L,
    then: F,
    loaded: Mutex<Vec<(Candidate, T)>>,
}

impl<S: Sample, R: Ring, T: Send + 'static, L, F> Pass for Loading<S, R, T, L, F>
where
    L: Fn(&Job<S, R>, Candidate, &mut Worker) -> Result<T, Failure> + Send + Sync + 'static,
    F: FnOnce(Job<S, R>, Vec<(Candidate, T)>, &mut Worker) + Send + Sync + 'static,
{
    const KIND: PassKind = PassKind::Load;

    fn run(&self, rows: Range<usize>, worker: &mut Worker) {
        let job = &self.job;
        let mut loaded = job.load_rows(rows, worker, |planned, worker| {
            job.first_good(planned, |candidate| (self.load)(job, candidate, worker))
        });
        self.loaded.lock().append(&mut loaded);
    }

    fn finish(self, worker: &mut Worker) {
        let mut loaded = self.loaded.into_inner();
        loaded.sort_unstable_by_key(|(candidate, _)| candidate.row);
        match self.job.check() {
            Ok(()) => (self.then)(self.job, loaded, worker),
            Err(error) => self.job.conclude(Err(error)),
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
pub(super) fn write_all<S: Sample, R: Ring>(
    job: Job<S, R>,
    samples: Vec<(Candidate, Described<S>)>,
    shared: Description,
    on_failure: impl FnOnce(Job<S, R>, Vec<Written<S>>, &mut Worker) + Send + Sync + 'static,
) {
    let each: Vec<_> = samples.iter().map(|(_, described)| &described.description).collect();
    let slot = match job.open_slot(shared, samples.len(), &each, samples[0].0.index) {
        Ok(slot) => slot,
        Err(error) => return job.conclude(Err(error)),
    };
    let unwritten = |(candidate, described)| Mutex::new(Written { candidate, described, failure: None });
    let rows: Vec<_> = samples.into_iter().map(unwritten).collect();
    job.queue(rows.len(), |job| Writing { job, slot, rows, host_rows: Mutex::default(), on_failure });
}

struct Writing<S, R: Ring, F> {
    job: Job<S, R>,
    slot: OpenSlot<R::Slot>,
    /// Never contended: the locks only let samples that are not `Sync` reach their writer.
    rows: Vec<Mutex<Written<S>>>,
    host_rows: Mutex<Vec<(usize, HostValues)>>,
    on_failure: F,
}

impl<S: Sample, R: Ring, F> Pass for Writing<S, R, F>
where
    F: FnOnce(Job<S, R>, Vec<Written<S>>, &mut Worker) + Send + Sync + 'static,
{
    const KIND: PassKind = PassKind::Write;

    fn run(&self, rows: Range<usize>, worker: &mut Worker) {
        let mut host_rows = Vec::new();
        for number in rows.take_while(|_| !self.job.is_cancelled()) {
            let row = &mut *self.rows[number].lock();
            match self.job.write(&row.described.sample, row.candidate, (&self.slot, number), worker) {
                Ok(values) => host_rows.extend((!values.is_empty()).then_some((number, values))),
                Err(failure) => row.failure = Some(failure),
            }
            worker.stopwatch.end_sample(row.candidate.index);
        }
        worker.stopwatch.end_stage(Stage::Write);
        if !host_rows.is_empty() {
            self.host_rows.lock().append(&mut host_rows);
        }
    }

    fn finish(self, worker: &mut Worker) {
        let Self { job, slot, rows, host_rows, on_failure } = self;
        let rows: Vec<_> = rows.into_iter().map(Mutex::into_inner).collect();
        if rows.iter().any(|row| row.failure.is_some()) {
            drop(slot);
            return on_failure(job, rows, worker);
        }
        let outcome = job.submit(slot, &[], host_rows.into_inner());
        job.conclude(outcome);
    }
}

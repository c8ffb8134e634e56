//! Batches that pass through `map_batch`.
//!
//! That closure may reorder, merge or drop samples, so a row that fails after it cannot be traced
//! to its file. The batch is then loaded again, and each sample is tried by itself to find the bad one.

use super::agree::agree;
use super::gathered::{Described, Written, describe, load_all, write_all};
use super::job::{Candidate, Failure, Job};
use super::pipeline::{Collate, CollateError, Load};
use super::{Item, Pipeline};
use crate::panic::catch;
use crate::pool::Worker;
use crate::ring::{Backend, BatchLayout, OpenSlot, Ring};
use crate::{Error, ErrorKind, Host, Sample};

#[derive(Clone, Copy, PartialEq)]
enum Try {
    First,
    /// Each sample has been tried by itself, so a failure is the batch's own.
    Second,
}

pub(super) fn start<S: Sample, R: Ring>(job: Job<S, R>) {
    load_all(
        job,
        |job, candidate, worker| job.load(halves(job).0, candidate, &mut worker.context),
        |job, items, worker| after_load(job, items, Try::First, worker),
    );
}

fn halves<S, R: Ring>(job: &Job<S, R>) -> (&Load<Item>, &Collate<S>) {
    match &job.factory.pipeline {
        Pipeline::Collated { load, collate } => (load, collate),
        Pipeline::Each(_) => unreachable!("only collated pipelines come here"),
    }
}

fn after_load<S: Sample, R: Ring>(
    job: Job<S, R>,
    items: Vec<(Candidate, Item)>,
    attempt: Try,
    worker: &mut Worker,
) {
    let first = items[0].0;
    let samples = match collate(&job, items.into_iter().map(|(_, item)| item).collect(), worker) {
        Ok(samples) => samples,
        Err(failure) => return give_up(job, "", failure),
    };
    let describe_all = |samples: Vec<S>| {
        samples.into_iter().map(|sample| Ok((first, describe(&job, sample, first)?))).collect()
    };
    let described: Vec<_> = match samples.and_then(describe_all) {
        Ok(described) => described,
        Err(failure) => return find_bad_samples(job, attempt, failure),
    };
    match agree(described.iter().map(|(_, described)| &described.description)) {
        Ok(shared) => write_all(job, described, shared, move |job, rows: Vec<Written<S>>, _| {
            let failure = rows.into_iter().find_map(|row| row.failure).expect("a row failed");
            find_bad_samples(job, attempt, failure);
        }),
        Err(misfit) => {
            let failure = Failure { kind: ErrorKind::Mismatch, cause: misfit.cause.into() };
            give_up(job, &format!("row {} of ", misfit.place), failure);
        }
    }
}

/// Runs `map_batch` and all after it, and gives at least one sample. The outer failure is the
/// batch's, and the inner one some sample's.
fn collate<S: Sample, R: Ring>(
    job: &Job<S, R>,
    items: Vec<Item>,
    worker: &mut Worker,
) -> Result<Result<Vec<S>, Failure>, Failure> {
    let failed = |cause| Failure { kind: ErrorKind::Sample, cause };
    job.enter_batch(&mut worker.context);
    match worker.stopwatch.user_code(|| catch(|| halves(job).1(items, &mut worker.context))) {
        Ok(Ok(samples)) if samples.is_empty() => Err(failed("it returned no samples".into())),
        Ok(Ok(samples)) => Ok(Ok(samples)),
        Ok(Err(CollateError::OfSample(cause))) => Ok(Err(failed(cause))),
        Ok(Err(CollateError::OfBatch(cause))) => Err(failed(cause)),
        Err(panic) => Err(Failure { kind: ErrorKind::Panic, cause: panic.into() }),
    }
}

fn find_bad_samples<S: Sample, R: Ring>(mut job: Job<S, R>, attempt: Try, failure: Failure) {
    if attempt == Try::Second || !job.can_reload() {
        return give_up(job, "a row of ", failure);
    }
    *job.troubles.get_mut() = Default::default();
    let load_if_good = |job: &Job<S, R>, candidate, worker: &mut Worker| {
        try_alone(job, candidate, worker)?;
        job.load(halves(job).0, candidate, &mut worker.context)
    };
    load_all(job, load_if_good, |job, items, worker| after_load(job, items, Try::Second, worker));
}

/// Takes one sample through `map_batch` by itself, and writes the result to memory that is thrown away.
fn try_alone<S: Sample, R: Ring>(
    job: &Job<S, R>,
    candidate: Candidate,
    worker: &mut Worker,
) -> Result<(), Failure> {
    let item = job.load(halves(job).0, candidate, &mut worker.context)?;
    // A closure that needs several samples fails here, which says nothing against this one.
    for sample in collate(job, vec![item], worker).unwrap_or(Ok(Vec::new()))? {
        let Described { sample, description } = describe(job, sample, candidate)?;
        let slot = BatchLayout::new(description.clone(), 1, &[&description], true)
            .and_then(|layout| OpenSlot::acquire(layout, |columns| Host.open(0)?.acquire(columns)))
            .map_err(|cause| Failure { kind: ErrorKind::Device, cause })?;
        job.write(&sample, candidate, (&slot, 0), worker)?;
    }
    Ok(())
}

/// Fails the batch with an error about `part` of what `map_batch` did.
fn give_up<S: Sample, R: Ring>(job: Job<S, R>, part: &str, failure: Failure) {
    let index = job.planned(0).index;
    let name = job.factory.name(index).map(|name| format!(" ({name})")).unwrap_or_default();
    let cause =
        format!("{part}`map_batch` on the batch that starts with sample {index}{name}: {}", failure.cause);
    job.conclude(Err(Error::new(failure.kind, cause)));
}

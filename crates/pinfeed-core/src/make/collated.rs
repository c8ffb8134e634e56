//! Batches that pass through `map_batch`.
//!
//! That closure may reorder, merge or drop samples, so a row that fails after it cannot be traced
//! to its file. The batch is then loaded again, and each sample is tried by itself to find the bad one.

use pinfeed_batch::internal::{MAX_ROWS, Ring, RingSettings, Run};

use super::agree::agree;
use super::fault_log::{Candidate, Failure};
use super::gathered::{Described, Written, describe, load_all, write_all};
use super::job::Job;
use super::pipeline::{CollateError, Collated, Item};
use crate::panic::catch;
use crate::pool::Worker;
use crate::{Error, ErrorKind, Host, Sample};

#[derive(Clone, Copy, PartialEq)]
enum Try {
    First,
    /// Each sample has been tried by itself, so a failure is the batch's own.
    Second,
}

pub(super) fn start<S: Sample>(job: Job, pipeline: Collated<S>) {
    let load = pipeline.load.clone();
    load_all(
        job,
        move |job, candidate, given, worker| job.load(&load, candidate, given, worker),
        |job, items, worker| after_load(job, pipeline, items, Try::First, worker),
    );
}

fn after_load<S: Sample>(
    job: Job,
    pipeline: Collated<S>,
    items: Vec<(Candidate, Item)>,
    attempt: Try,
    worker: &mut Worker,
) {
    let first = items[0].0;
    let samples = match collate(&job, &pipeline, items.into_iter().map(|(_, item)| item).collect(), worker) {
        Ok(samples) => samples,
        Err(failure) => return give_up(job, "", failure),
    };
    let describe_all = |samples: Vec<S>| {
        samples.into_iter().map(|sample| Ok((first, describe(&job, sample, first, worker)?))).collect()
    };
    let described: Vec<_> = match samples.and_then(describe_all) {
        Ok(described) => described,
        Err(failure) => return find_bad_samples(job, pipeline, attempt, failure),
    };
    match agree(described.iter().map(|(_, described)| &described.description)) {
        Ok(shared) => write_all(job, described, shared, move |job, rows: Vec<Written<S>>, _| {
            let failure = rows.into_iter().find_map(|row| row.failure).expect("a row failed");
            find_bad_samples(job, pipeline, attempt, failure);
        }),
        Err(misfit) => give_up(
            job,
            &format!("row {} of ", misfit.place),
            Failure::new(ErrorKind::Mismatch, misfit.cause),
        ),
    }
}

/// Runs `map_batch` and all after it, and gives at least one sample. The outer failure is the
/// batch's, and the inner one some sample's.
fn collate<S>(
    job: &Job,
    pipeline: &Collated<S>,
    items: Vec<Item>,
    worker: &mut Worker,
) -> Result<Result<Vec<S>, Failure>, Failure> {
    let failed = |cause| Failure { kind: ErrorKind::Sample, cause };
    job.enter_batch(&mut worker.context);
    match worker.stopwatch.user_code(|| catch(|| (pipeline.collate)(items, &mut worker.context))) {
        Ok(Ok(samples)) if samples.is_empty() => Err(failed("it returned no samples".into())),
        Ok(Ok(samples)) if samples.len() > MAX_ROWS => {
            Err(failed(format!("it returned over {MAX_ROWS} samples").into()))
        }
        Ok(Ok(samples)) => Ok(Ok(samples)),
        Ok(Err(CollateError::OfSample(cause))) => Ok(Err(failed(cause))),
        Ok(Err(CollateError::OfBatch(cause))) => Err(failed(cause)),
        Err(panic) => Err(Failure::new(ErrorKind::Panic, panic)),
    }
}

fn find_bad_samples<S: Sample>(mut job: Job, pipeline: Collated<S>, attempt: Try, failure: Failure) {
    if attempt == Try::Second || !job.can_reload() {
        return give_up(job, "a row of ", failure);
    }
    *job.faults.get_mut() = Default::default();
    let alone = pipeline.clone();
    load_all(
        job,
        move |job, candidate, given, worker| {
            try_alone(job, &alone, candidate, worker)?;
            job.load(&alone.load, candidate, given, worker)
        },
        |job, items, worker| after_load(job, pipeline, items, Try::Second, worker),
    );
}

/// Takes one sample through `map_batch` by itself, and writes the result to memory that is thrown away.
fn try_alone<S: Sample>(
    job: &Job,
    pipeline: &Collated<S>,
    candidate: Candidate,
    worker: &mut Worker,
) -> Result<(), Failure> {
    let item = job.load(&pipeline.load, candidate, None, worker)?;
    // A closure that needs several samples fails here, which says nothing against this one.
    for sample in collate(job, pipeline, vec![item], worker).unwrap_or(Ok(Vec::new()))? {
        let Described { sample, description } = describe(job, sample, candidate, worker)?;
        let slot = Ring::open(&Host, &RingSettings::default())
            .and_then(|ring| ring.acquire(description.clone(), 1, &[&description]))
            .map_err(|cause| Failure::new(ErrorKind::Device, cause))?;
        job.write(&sample, candidate, (&slot, &mut Run::alone(1), 0), worker)?;
    }
    Ok(())
}

/// Fails the batch with an error about `part` of what `map_batch` did.
fn give_up(job: Job, part: &str, failure: Failure) {
    let index = job.planned(0);
    let name = job.name(index).map(|name| format!(" ({name})")).unwrap_or_default();
    let cause =
        format!("{part}`map_batch` on the batch that starts with sample {index}{name}: {}", failure.cause);
    job.give_up(Error::new(failure.kind, cause));
}

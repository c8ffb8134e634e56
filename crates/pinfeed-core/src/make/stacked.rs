//! The usual way to make a batch: each worker loads a sample and writes it at once.
//!
//! The first sample to be loaded, whichever that is, gives the slot its layout.

use std::sync::OnceLock;

use parking_lot::Mutex;
use pinfeed_batch::internal::{Description, OpenSlot, Run};

use super::agree::agree;
use super::fault_log::{Candidate, Failure};
use super::job::Job;
use super::pipeline::Load;
use crate::meter::Stage;
use crate::pool::{RowTask, TaskKind, Worker};
use crate::{Error, ErrorKind, Result, Sample};

pub(super) fn start<S: Sample>(job: Job, load: Load<S>) {
    let rows = job.len;
    job.queue(rows, |job| Stacked { job, load, slot: OnceLock::new(), misfits: Mutex::default() });
}

struct Stacked<S> {
    job: Job,
    load: Load<S>,
    /// The slot, and the sample that it was laid out for.
    slot: OnceLock<Result<(OpenSlot, Candidate)>>,
    /// Samples that do not fit the slot.
    misfits: Mutex<Vec<(Candidate, Description)>>,
}

impl<S: Sample> RowTask for Stacked<S> {
    fn kind(&self) -> TaskKind {
        TaskKind::Load
    }

    // Loading a run before writing any of it gives sources time to prefetch their rows.
    fn run(&self, run: &mut Run, worker: &mut Worker) {
        // With no slot the batch is an error, whatever its other rows hold.
        if matches!(self.slot.get(), Some(Err(_))) {
            return;
        }
        let (job, mut loaded) = (&self.job, Vec::with_capacity(run.rows().len()));
        job.load_run(run, worker, |planned, given, _, worker| {
            loaded.push((planned, job.load(&self.load, planned, given, worker)))
        });
        for (planned, sample) in loaded.into_iter().take_while(|_| !job.is_cancelled()) {
            if let Err(failure) = sample.and_then(|sample| self.write(&sample, planned, run, worker))
                && let Some(replacement) = job.forgive(planned, failure)
            {
                job.first_good(replacement, |next| {
                    self.write(&job.load(&self.load, next, None, worker)?, next, run, worker)
                });
            }
            worker.stopwatch.end_sample(planned.index);
        }
        worker.stopwatch.end_stage(Stage::Write);
    }

    fn finish(self: Box<Self>, worker: &mut Worker) {
        let Self { mut job, slot, misfits, .. } = *self;
        let (slot, laid_out_for) =
            match job.check().and_then(|()| slot.into_inner().expect("a good row opened the slot")) {
                Ok(opened) => opened,
                Err(error) => return job.give_up(error),
            };
        let (mut gaps, misfits) = (std::mem::take(&mut job.faults.get_mut().skipped), misfits.into_inner());
        gaps.sort_unstable();
        if misfits.is_empty() {
            return job.submit(slot, &gaps, worker.run_len(TaskKind::Load));
        }
        let error = mismatch(&job, (laid_out_for, slot.description()), &misfits, &gaps);
        job.give_up(error);
    }
}

impl<S: Sample> Stacked<S> {
    /// Writes `sample` if it can go in the slot. If not, `finish` will say why.
    #[inline]
    fn write(
        &self,
        sample: &S,
        candidate: Candidate,
        run: &mut Run,
        worker: &mut Worker,
    ) -> Result<(), Failure> {
        let job = &self.job;
        job.describe(sample, candidate, worker)?;
        let open =
            || Ok((job.open_slot(worker.description.clone(), job.len, &[], candidate.index)?, candidate));
        match self
            .slot
            .get()
            .unwrap_or_else(|| worker.stopwatch.wait_for_slot(|| self.slot.get_or_init(open)))
        {
            Ok((slot, _)) if *slot.description() == worker.description => {
                return job.write(sample, candidate, (slot, run, candidate.row), worker);
            }
            Ok(_) => self.misfits.lock().push((candidate, worker.description.clone())),
            Err(_) => {}
        }
        Ok(())
    }
}

/// The error that names the odd sample, which may be the one that the slot was laid out for.
#[cold]
fn mismatch(
    job: &Job,
    (laid_out_for, of_slot): (Candidate, &Description),
    misfits: &[(Candidate, Description)],
    gaps: &[usize],
) -> Error {
    let mut rows: Vec<_> = (0..job.len).map(|row| Some((job.planned(row), of_slot))).collect();
    gaps.iter().for_each(|&row| rows[row] = None);
    rows[laid_out_for.row] = Some((laid_out_for.index, of_slot));
    for (candidate, description) in misfits {
        // A sample can open the slot, fail, and be replaced by a misfit. Keep both.
        let displaced = rows[candidate.row].replace((candidate.index, description));
        rows.extend((candidate.row == laid_out_for.row).then_some(displaced));
    }
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    let misfit = agree(rows.iter().map(|(_, description)| *description)).expect_err("the rows differ");
    job.blame(rows[misfit.place].0, Failure::new(ErrorKind::Mismatch, misfit.cause))
}

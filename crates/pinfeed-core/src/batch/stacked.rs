//! The usual way to make a batch: each worker loads a sample and writes it at once.
//!
//! The first sample to be loaded, whichever that is, gives the slot its layout.

use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::Filled;
use super::agree::agree;
use super::job::{Candidate, Failure, Job};
use super::pipeline::Load;
use crate::pool::{Pass, PassKind, Worker};
use crate::report::Stage;
use crate::ring::{OpenSlot, Ring};
use crate::sample::{Description, HostValues};
use crate::{Error, ErrorKind, Result, Sample};

pub(super) fn start<S: Sample, R: Ring>(job: Job<S, R>, load: Load<S>) {
    let rows = job.len;
    job.queue(rows, |job| Stacked {
        job,
        load,
        slot: OnceLock::new(),
        misfits: Mutex::default(),
        host_rows: Mutex::default(),
    });
}

struct Stacked<S, R: Ring> {
    job: Job<S, R>,
    load: Load<S>,
    /// The slot, and the sample that it was laid out for.
    slot: OnceLock<Result<(OpenSlot<R::Slot>, Candidate)>>,
    /// Samples that do not fit the slot.
    misfits: Mutex<Vec<(Candidate, Description)>>,
    host_rows: Mutex<Vec<(usize, HostValues)>>,
}

impl<S: Sample, R: Ring> Pass for Stacked<S, R> {
    const KIND: PassKind = PassKind::Load;

    // Loading a run before writing any of it gives sources time to prefetch their rows.
    fn run(&self, rows: Range<usize>, worker: &mut Worker) {
        let job = &self.job;
        let loaded = job.load_rows(rows, worker, |planned, worker| {
            Some((planned, job.load(&self.load, planned, &mut worker.context)))
        });

        let mut host_rows = Vec::new();
        for (planned, sample) in loaded.into_iter().take_while(|_| !job.is_cancelled()) {
            let mut first = Some(sample);
            let written = job.first_good(planned, |candidate| {
                let sample =
                    first.take().unwrap_or_else(|| job.load(&self.load, candidate, &mut worker.context))?;
                self.write(&sample, candidate, worker)
            });
            host_rows.extend(
                written.filter(|(_, values)| !values.is_empty()).map(|(at, values)| (at.row, values)),
            );
            worker.stopwatch.end_sample(planned.index);
        }
        worker.stopwatch.end_stage(Stage::Write);
        if !host_rows.is_empty() {
            self.host_rows.lock().append(&mut host_rows);
        }
    }

    fn finish(mut self, _: &mut Worker) {
        let outcome = self.submit();
        self.job.conclude(outcome);
    }
}

impl<S: Sample, R: Ring> Stacked<S, R> {
    /// Writes `sample` if it can go in the slot. If not, `submit` will say why.
    #[inline]
    fn write(&self, sample: &S, candidate: Candidate, worker: &mut Worker) -> Result<HostValues, Failure> {
        self.job.describe(sample, candidate, &mut worker.description)?;
        let open = || {
            Ok((
                self.job.open_slot(worker.description.clone(), self.job.len, &[], candidate.index)?,
                candidate,
            ))
        };
        let slot =
            self.slot.get().unwrap_or_else(|| worker.stopwatch.wait_for_slot(|| self.slot.get_or_init(open)));
        match slot {
            Ok((slot, _)) if slot.layout().description == worker.description => {
                return self.job.write(sample, candidate, (slot, candidate.row), worker);
            }
            Ok(_) => self.misfits.lock().push((candidate, worker.description.clone())),
            Err(_) => {}
        }
        Ok(HostValues::new())
    }

    fn submit(&mut self) -> Result<Filled<R>> {
        self.job.check()?;
        let (slot, laid_out_for) = self.slot.take().expect("a row was good, so it opened the slot")?;
        let mut gaps = std::mem::take(&mut self.job.troubles.get_mut().skipped);
        gaps.sort_unstable();
        if !self.misfits.get_mut().is_empty() {
            return Err(self.mismatch(&slot.layout().description, laid_out_for, &gaps));
        }
        self.job.submit(slot, &gaps, std::mem::take(self.host_rows.get_mut()))
    }

    /// The error that names the odd sample, which may be the one that the slot was laid out for.
    #[cold]
    fn mismatch(&self, of_slot: &Description, laid_out_for: Candidate, gaps: &[usize]) -> Error {
        let misfits = self.misfits.lock();
        let mut rows: Vec<_> =
            (0..self.job.len).map(|row| Some((self.job.planned(row).index, of_slot))).collect();
        gaps.iter().for_each(|&row| rows[row] = None);
        rows[laid_out_for.row] = Some((laid_out_for.index, of_slot));
        for (candidate, description) in misfits.iter() {
            // A sample can open the slot, fail, and be replaced by a misfit. Keep both.
            let displaced = rows[candidate.row].replace((candidate.index, description));
            rows.extend((candidate.row == laid_out_for.row).then_some(displaced));
        }
        let rows: Vec<_> = rows.into_iter().flatten().collect();
        let misfit = agree(rows.iter().map(|(_, description)| *description)).expect_err("the rows differ");
        self.job
            .blame(rows[misfit.place].0, Failure { kind: ErrorKind::Mismatch, cause: misfit.cause.into() })
    }
}

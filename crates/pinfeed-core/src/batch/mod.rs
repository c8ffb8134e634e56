//! Making one batch: loading its samples, writing them into a slot, and handing the slot over.
//!
//! Where every column is stacked, [`stacked`] does it all in one pass. Otherwise [`gathered`] loads
//! all samples in one pass and writes them in a second.

mod agree;
mod collated;
mod fault;
mod gathered;
mod job;
mod pending;
mod pipeline;
mod stacked;
mod troubles;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use fault::{Fault, Mistake, OnFault, is_passing};
use job::Job;
use parking_lot::Mutex;
pub(crate) use pending::{Filled, Pending};
pub(crate) use pipeline::Pipeline;
use pipeline::{Cell, Item};

use crate::order::EpochPlan;
use crate::panic::catch;
use crate::pool::Pool;
use crate::ring::Ring;
use crate::{Dataset, Sample};

/// What a loader needs of its data set beside `get`, whatever the type of its items.
pub(crate) trait Catalogue: Send + Sync {
    fn name(&self, index: usize) -> Option<String>;
    fn will_need(&self, indices: &[usize]);
    fn fingerprint(&self) -> Option<u64>;
}

impl<D: Dataset> Catalogue for D {
    // A name is wanted for a message about another failure, which a second one should not hide.
    fn name(&self, index: usize) -> Option<String> {
        catch(|| Dataset::name(self, index)).ok()?
    }

    fn will_need(&self, indices: &[usize]) {
        Dataset::will_need(self, indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        Dataset::fingerprint(self)
    }
}

/// Where a batch's samples come from.
pub(crate) enum Rows {
    /// These positions of an epoch.
    Planned { plan: Arc<EpochPlan>, positions: Range<u64> },
    /// Items of a stream from position `first` on, and each one's number in the stream.
    Streamed { first: u64, numbers: Vec<usize>, cells: Box<dyn Cells> },
}

impl Rows {
    pub fn streamed<T: Send + 'static>(first: u64, items: impl Iterator<Item = (usize, T)>) -> Self {
        let (numbers, cells): (_, Vec<_>) =
            items.map(|(number, item)| (number, Mutex::new(Some(item)))).unzip();
        Self::Streamed { first, numbers, cells: Box::new(cells) }
    }
}

/// A batch's items, whatever their type. They share one allocation: a box for each would be made on
/// one thread and freed on another, which slows down as the heap ages.
pub(crate) trait Cells: Send + Sync {
    fn cell(&self, row: usize) -> &Cell;
}

impl<T: Send + 'static> Cells for Vec<Mutex<Option<T>>> {
    fn cell(&self, row: usize) -> &Cell {
        &self[row]
    }
}

/// All that is the same for every batch of a loader.
pub(crate) struct Factory<S, R> {
    pub pipeline: Pipeline<S>,
    /// `None` for a stream.
    pub catalogue: Option<Arc<dyn Catalogue>>,
    pub seed: u64,
    pub on_fault: OnFault,
    pub retries: u32,
    pub max_pixels: Option<u64>,
    pub pool: Arc<Pool>,
    /// One for each device.
    pub rings: Vec<R>,
    /// How many batches have been started.
    pub started: AtomicU64,
}

impl<S: Sample, R: Ring> Factory<S, R> {
    /// Starts one batch for each device, in order.
    pub fn start_step(self: &Arc<Self>, batches: impl IntoIterator<Item = Rows>) -> Vec<Pending<R>> {
        batches.into_iter().enumerate().map(|(device, rows)| self.start(rows, device)).collect()
    }

    /// Sets the workers to a batch for `device`, after all batches started before it.
    pub fn start(self: &Arc<Self>, rows: Rows, device: usize) -> Pending<R> {
        let turn = self.started.fetch_add(1, Ordering::Relaxed);
        let (job, pending) = Job::new(self.clone(), rows, device, turn);
        match &self.pipeline {
            Pipeline::Each(load) if !S::NEEDS_WHOLE_BATCH => stacked::start(job, load.clone()),
            _ => gathered::start(job),
        }
        pending
    }
}

impl<S, R> Factory<S, R> {
    pub fn name(&self, index: usize) -> Option<String> {
        self.catalogue.as_ref()?.name(index)
    }
}

//! Making one batch: loading its samples, writing them into a slot, and handing the slot over.
//!
//! Where every column is stacked, [`stacked`] does it all in one task. Otherwise [`gathered`] loads
//! all samples in one task and writes them in a second.

mod agree;
mod collated;
mod factory;
mod fault_log;
mod gathered;
mod job;
mod pending;
mod pipeline;
mod policy;
mod source;
mod stacked;

use std::sync::Arc;

pub(crate) use factory::Factory;
use job::Job;
pub(crate) use pending::{Filled, Pending};
pub(crate) use pipeline::Pipeline;
pub(crate) use source::{BatchItems, Catalogue, OfLanes};

use crate::Sample;

/// Sets the workers to batches, whatever the type of their samples.
#[derive(Clone)]
pub(crate) struct Maker {
    pub factory: Arc<Factory>,
    begin: Arc<dyn Fn(Job) + Send + Sync>,
}

impl Maker {
    pub fn new<S: Sample>(factory: Factory, pipeline: Pipeline<S>, needs_whole_batch: bool) -> Self {
        let begin: Arc<dyn Fn(Job) + Send + Sync> = match pipeline {
            Pipeline::Each(load) if needs_whole_batch => {
                Arc::new(move |job| gathered::start(job, load.clone()))
            }
            Pipeline::Each(load) => Arc::new(move |job| stacked::start(job, load.clone())),
            Pipeline::Collated(halves) => Arc::new(move |job| collated::start(job, halves.clone())),
        };
        Self { factory: Arc::new(factory), begin }
    }

    /// Starts one batch for each device, in order, and after all batches started before them.
    pub fn start_step(&self, batches: impl IntoIterator<Item = BatchItems>) -> Vec<Pending> {
        let start = |(device, items)| {
            let (job, pending) = Job::new(self.factory.clone(), items, device);
            (self.begin)(job);
            pending
        };
        batches.into_iter().enumerate().map(start).collect()
    }
}

//! What `gpukit/plan.py` asks for, and the answers.

use anyhow::Result;
use pinfeed::Report;
use serde::{Deserialize, Serialize};
use tch::Device;

use crate::timing::Timing;

/// The side of a picture in a batch.
pub const SIDE: usize = 224;

/// One kind of step, to be timed with several feeds.
#[derive(Deserialize)]
pub struct Job {
    pub work: Work,
    pub on_gpu: bool,
    pub batch_size: usize,
    pub runs: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Bandwidth,
    Overlap,
    Resident,
    Resnet50,
    Small,
}

#[derive(Deserialize, Serialize)]
pub struct Run {
    pub feed: Feed,
    /// 0 where no loader takes part.
    pub workers: usize,
    /// How long to time it for.
    #[serde(skip_serializing)]
    pub seconds: f64,
}

/// Where a step's batch comes from.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Feed {
    /// What the others are compared with: a batch that stays on the device, a bare copy, or torch's indexing.
    Ceiling,
    Loader,
    /// The loader with no seek index, as it meets a JPEG for the first time.
    NoIndex,
    /// The loader of data that could be resident, making its batches on the host.
    NotResident,
    /// The loader, counting only the time for which its copies ran.
    CopiesAlone,
    /// A bare copy on the compute stream, which cannot overlap.
    InTurn,
}

impl Job {
    pub fn device(&self) -> Device {
        if self.on_gpu { Device::Cuda(0) } else { Device::Cpu }
    }
}

impl Run {
    /// Prints the result at once, so that it outlives a later run's failure.
    pub fn answer(&self, timing: Timing, report: Option<Report>) -> Result<()> {
        #[derive(Serialize)]
        struct Answer<'a> {
            #[serde(flatten)]
            run: &'a Run,
            #[serde(flatten)]
            timing: Timing,
            report: Option<Report>,
        }
        println!("{}", serde_json::to_string(&Answer { run: self, timing, report })?);
        Ok(())
    }
}

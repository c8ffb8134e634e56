//! All that is the same for every batch of a loader.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crossbeam_utils::CachePadded;
use pinfeed_batch::internal::Ring;

use super::Catalogue;
use crate::OnFault;
use crate::meter::Meter;
use crate::pool::Pool;

// Aligned, so that the counts of its `Arc`, which change with every batch, share no line with what samples read.
#[repr(align(128))]
pub(crate) struct Factory {
    /// `None` for a stream.
    pub catalogue: Option<Arc<dyn Catalogue>>,
    pub seed: u64,
    pub on_fault: OnFault,
    pub retries: u32,
    pub is_resident: bool,
    pub pool: Arc<Pool>,
    pub meter: Arc<Meter>,
    /// One for each device.
    pub rings: Vec<Ring>,
    /// How many batches have been started.
    pub started: CachePadded<AtomicU64>,
}

impl Factory {
    pub fn name(&self, index: usize) -> Option<String> {
        self.catalogue.as_ref()?.name(index)
    }
}

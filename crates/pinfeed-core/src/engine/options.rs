//! The values of a builder's options, their defaults and their limits.

use std::path::PathBuf;
use std::time::Duration;

use crate::extension::ExtensionSettings;
use crate::{Error, OnFault, Result};

const MAX_DEPTH: usize = 1 << 16;
const MAX_WORKERS: usize = 4096;

pub(crate) struct Options {
    pub batch_size: usize,
    pub drop_last: bool,
    pub seed: Option<u64>,
    pub workers: Option<usize>,
    pub depth: Option<usize>,
    pub on_fault: OnFault,
    pub max_faults: u64,
    pub retries: u32,
    pub timeout: Option<Duration>,
    pub device_timeout: Option<Duration>,
    pub is_resident: bool,
    pub is_quiet: bool,
    /// Whether samples may need the whole batch, although their type does not say so.
    pub needs_whole_batch: bool,
    pub trace: Option<PathBuf>,
    pub max_trace_bytes: u64,
    /// Nothing after it is loaded before it is asked for.
    pub last_epoch: u64,
    pub extensions: ExtensionSettings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            batch_size: 1,
            drop_last: false,
            seed: None,
            workers: None,
            depth: None,
            on_fault: OnFault::Fail,
            max_faults: 1000,
            retries: 2,
            timeout: None,
            device_timeout: None,
            is_resident: false,
            needs_whole_batch: false,
            is_quiet: false,
            trace: None,
            max_trace_bytes: 64 << 20,
            last_epoch: u64::MAX,
            extensions: ExtensionSettings::default(),
        }
    }
}

impl Options {
    pub(crate) fn check(&self, devices: usize) -> Result<()> {
        let problem = match (self.workers, self.depth) {
            _ if self.batch_size == 0 => "`batch_size` is 0; it must be at least 1".into(),
            _ if devices == 0 => "the list of backends is empty; give at least one".into(),
            _ if self.timeout == Some(Duration::ZERO) => {
                "`timeout` is 0; leave it out to wait without a limit".into()
            }
            _ if self.device_timeout == Some(Duration::ZERO) => {
                "`device_timeout` is 0; leave it out to wait without a limit".into()
            }
            (Some(workers), _) if workers > MAX_WORKERS => {
                format!("`num_workers` is {workers}; the limit is {MAX_WORKERS}")
            }
            (_, Some(depth)) if !(1..=MAX_DEPTH).contains(&depth) => {
                format!("`prefetch` is {depth}; it must be from 1 to {MAX_DEPTH}")
            }
            _ => return Ok(()),
        };
        Err(Error::argument(problem))
    }
}

//! What only Linux offers. Elsewhere the hints do nothing and the figures are zero.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod system;

use std::time::Duration;

pub use system::*;

/// What the kernel has counted for some threads.
#[derive(Clone, Copy, Default)]
pub struct CpuTimes {
    pub user: Duration,
    pub system: Duration,
    /// Ready to run, while other threads had the cores.
    pub waiting_for_core: Duration,
    /// Page faults that had to read from storage.
    pub major_faults: u64,
}

/// The bytes of this process that are in RAM.
#[derive(Default)]
pub struct Resident {
    pub private: u64,
    pub files: u64,
    /// Shared memory, which includes files on a ramdisk.
    pub shared: u64,
}

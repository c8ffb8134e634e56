//! What the system tells of threads and memory.

use std::time::Duration;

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

//! The same functions as for Linux, for every other system.

use std::time::{Duration, Instant};

use super::{CpuTimes, Resident};

pub fn prefer_huge_pages(_: &memmap2::MmapMut) {}

pub type Tick = Instant;

pub fn coarse_tick() -> Tick {
    Instant::now()
}

pub fn online_cores() -> Option<usize> {
    None
}

pub fn process_cpu() -> Duration {
    Duration::ZERO
}

pub fn thread_cpu() -> Duration {
    Duration::ZERO
}

pub fn thread_id() -> i32 {
    0
}

pub fn cpu_times(_: impl IntoIterator<Item = i32>) -> CpuTimes {
    CpuTimes::default()
}

pub fn resident_memory() -> Resident {
    Resident::default()
}

pub fn page_cache_bytes() -> u64 {
    0
}

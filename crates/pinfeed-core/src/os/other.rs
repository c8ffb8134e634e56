//! The same functions as for Linux, for every other system.

use std::time::{Duration, Instant};

use super::figures::{CpuTimes, Resident};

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

pub fn thread_cpu() -> Option<Duration> {
    None
}

pub fn thread_id() -> Option<i32> {
    None
}

pub fn cpu_times(_: impl IntoIterator<Item = Option<i32>>) -> Option<CpuTimes> {
    None
}

pub fn resident_memory() -> Resident {
    Resident::default()
}

pub fn page_cache_bytes() -> u64 {
    0
}

//! Hints to Linux, and its figures. Where `/proc` is not mounted, those are zero.

use std::time::Duration;

use procfs::process::{Process, Task};
use procfs::{CpuInfo, Current, Meminfo};
use rustix::time::{ClockId, Timespec, clock_gettime};

use super::{CpuTimes, Resident};

/// Asks for huge pages, which spare a large batch most of its page faults and TLB misses.
pub fn prefer_huge_pages(map: &memmap2::MmapMut) {
    // A kernel without them refuses, and the memory works all the same.
    let _ = map.advise(memmap2::Advice::HugePage);
}

pub type Tick = Timespec;

/// A clock that moves every few milliseconds, and is several times cheaper to read than `Instant`.
#[inline]
pub fn coarse_tick() -> Tick {
    clock_gettime(ClockId::MonotonicCoarse)
}

/// The machine's cores, whatever this process is confined to.
pub fn online_cores() -> Option<usize> {
    Some(CpuInfo::current().ok()?.num_cores())
}

pub fn process_cpu() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

pub fn thread_cpu() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

pub fn thread_id() -> i32 {
    let id = || std::fs::read_link("/proc/thread-self").ok()?.file_name()?.to_str()?.parse().ok();
    id().unwrap_or(0)
}

/// The sum over these threads of this process.
pub fn cpu_times(threads: impl IntoIterator<Item = i32>) -> CpuTimes {
    let mut sum = CpuTimes::default();
    let Ok(process) = Process::myself() else { return sum };
    for task in threads.into_iter().filter_map(|id| process.task_from_tid(id).ok()) {
        add_task(&task, &mut sum);
    }
    sum
}

fn add_task(task: &Task, sum: &mut CpuTimes) {
    let Ok(stat) = task.stat() else { return };
    let ticks = |count: u64| Duration::from_secs_f64(count as f64 / procfs::ticks_per_second() as f64);
    let system = ticks(stat.stime);
    // `schedstat` is exact where `stat` rounds down to ticks, but not every kernel keeps it.
    let (running, waiting) =
        task.schedstat().map_or((0, 0), |times| (times.sum_exec_runtime, times.run_delay));
    sum.user += ticks(stat.utime).max(Duration::from_nanos(running).saturating_sub(system));
    sum.system += system;
    sum.waiting_for_core += Duration::from_nanos(waiting);
    sum.major_faults += stat.majflt;
}

pub fn resident_memory() -> Resident {
    let Ok(status) = Process::myself().and_then(|process| process.status()) else {
        return Resident::default();
    };
    let [private, files, shared] =
        [status.rssanon, status.rssfile, status.rssshmem].map(|kib| kib.unwrap_or(0) << 10);
    Resident { private, files, shared }
}

pub fn page_cache_bytes() -> u64 {
    Meminfo::current().map_or(0, |info| info.active_file.unwrap_or(0) + info.inactive_file.unwrap_or(0))
}

//! Linux's figures. Where `/proc` is not mounted, most are unknown.

use std::time::Duration;

use procfs::process::Process;
use procfs::{CpuInfo, Current, Meminfo};
use rustix::time::{ClockId, Timespec, clock_gettime};

use super::figures::{CpuTimes, Resident};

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

pub fn thread_cpu() -> Option<Duration> {
    clock_gettime(ClockId::ThreadCPUTime).try_into().ok()
}

pub fn thread_id() -> Option<i32> {
    std::fs::read_link("/proc/thread-self").ok()?.file_name()?.to_str()?.parse().ok()
}

/// The sum over these threads of this process, if all their times are known.
pub fn cpu_times(threads: impl IntoIterator<Item = Option<i32>>) -> Option<CpuTimes> {
    let (process, mut sum) = (Process::myself().ok()?, CpuTimes::default());
    for id in threads {
        let task = process.task_from_tid(id?).ok()?;
        let stat = task.stat().ok()?;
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
    Some(sum)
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

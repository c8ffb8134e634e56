//! Naming what limits the loop, and the change most likely to help.

use std::time::Duration;

use pinfeed_batch::internal::RingUsage;

use crate::extension::ExtensionUsage;
use crate::meter::{Steps, Work};
use crate::os::CpuTimes;
use crate::{Launch, Verdict};

/// A model that waits for less than this share of its time is fed well enough.
const NEGLIGIBLE_WAIT: f64 = 0.05;

/// Workers busy for less than this share of the time lack batches to work on, not speed.
const UNDERUSED: f64 = 0.5;

/// What a report needs to know of its loader, beside the meter.
#[derive(Default)]
pub(crate) struct Facts {
    pub workers: usize,
    pub depth: usize,
    /// `None` where the system does not tell.
    pub worker_cpu: Option<CpuTimes>,
    pub rings: Vec<RingUsage>,
    pub extensions: Vec<ExtensionUsage>,
}

impl Facts {
    /// How long the worst-fed GPU has stood idle, if batches go to GPUs.
    pub(super) fn device_wait(&self) -> Option<Duration> {
        self.rings.iter().filter_map(|ring| ring.device_wait).max()
    }
}

pub(super) fn judge(work: &Work, steps: &Steps, facts: &Facts) -> (Verdict, String) {
    // Every loader makes the loop wait for its first batch, which says nothing of a long run.
    let start_up = steps.first_wait.filter(|_| steps.batches > 1).unwrap_or_default();
    let waited = facts.device_wait().unwrap_or(steps.waited).saturating_sub(start_up);
    if steps.batches == 0 {
        return (Verdict::Model, "no batch has been delivered yet".into());
    }
    if waited <= (steps.elapsed - start_up).mul_f64(NEGLIGIBLE_WAIT) {
        return (Verdict::Model, "the loader keeps up, so only a faster model would help".into());
    }
    if steps.waited_for_stream > steps.waited / 2 {
        let advice =
            "the stream's producers are too slow: add more with `merge`, or move their work into `map`";
        return (Verdict::UserCode, advice.into());
    }

    let causes = Causes::new(work, facts);
    let busy = (work.read + work.user_code + work.write).div_f64(facts.workers.max(1) as f64);
    if facts.rings.iter().any(|ring| ring.copy_time > busy) {
        return (
            Verdict::Copy,
            "send fewer bytes: keep pictures as `Image`s, which cross as u8, and use narrower types".into(),
        );
    }
    let verdict = causes.largest();
    (verdict, advise(verdict, &causes, busy.div_duration_f64(steps.elapsed), facts))
}

/// The workers' time, by what is to blame for it.
struct Causes {
    storage: Duration,
    decode: Duration,
    user_code: Duration,
    /// How long the workers were blocked, in whichever stage.
    blocked: Duration,
}

impl Causes {
    /// A stage's time is not always its own doing: `get` may compute, and a mapped file is read
    /// from the disk wherever it is first touched. The kernel's figures for the threads tell which.
    /// Without them, each stage is taken at its word.
    fn new(work: &Work, facts: &Facts) -> Self {
        let Some(cpu) = facts.worker_cpu else {
            return Self {
                storage: work.read,
                decode: work.write,
                user_code: work.user_code,
                blocked: Duration::ZERO,
            };
        };
        let not_blocked = cpu.user + cpu.system + cpu.waiting_for_core;
        let blocked = (work.read + work.user_code + work.write).saturating_sub(not_blocked);
        let reading = work.read.min(blocked + cpu.system);
        let blocked_later =
            if cpu.major_faults > 0 { blocked.saturating_sub(work.read) } else { Duration::ZERO };
        let paging_in_write = blocked_later.min(work.write);
        Self {
            storage: reading + paging_in_write,
            decode: work.write - paging_in_write,
            user_code: work.user_code + work.read - reading,
            blocked,
        }
    }

    fn largest(&self) -> Verdict {
        let causes = [
            (self.storage, Verdict::Storage),
            (self.user_code, Verdict::UserCode),
            (self.decode, Verdict::Decode),
        ];
        causes.into_iter().max_by_key(|(time, _)| *time).map_or(Verdict::Decode, |(_, verdict)| verdict)
    }
}

fn advise(verdict: Verdict, causes: &Causes, busy_share: f64, facts: &Facts) -> String {
    let (workers, cores) = (facts.workers, Launch::cores_for_this_process());
    let mostly_blocked = causes.blocked > (causes.storage + causes.decode + causes.user_code) / 2;
    let offered = facts.extensions.iter().flat_map(|usage| &usage.advice).find(|advice| advice.0 == verdict);
    match (verdict, offered) {
        // Whatever fetches ahead of the workers knows best why they wait for it.
        (Verdict::Storage, Some((_, advice))) => advice.clone(),
        _ if workers > 0 && busy_share < UNDERUSED => {
            format!(
                "the workers often stand idle: give them more batches at once with `.prefetch({})`",
                2 * facts.depth
            )
        }
        _ if workers > 0 && mostly_blocked => {
            format!(
                "the workers mostly wait, so more of them would overlap: try `.num_workers({})`",
                4 * workers
            )
        }
        _ if workers < cores => format!("use all the cores: `.num_workers({cores})`"),
        (_, Some((_, advice))) => advice.clone(),
        (Verdict::Storage, _) => {
            "opening and reading takes the time: use `Storage::Preloaded`, tar shards or a faster disk".into()
        }
        (Verdict::UserCode, _) => {
            "every core is in your own `get` or `map`: profile that code, in a `--release` build".into()
        }
        _ => {
            "every core is writing batches: use smaller samples, a narrower type such as bf16, or more cores"
                .into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meter::Meter;

    #[test]
    fn unknown_cpu_times_are_not_taken_for_waiting() {
        let (second, workers) = (Duration::from_secs(1), Launch::cores_for_this_process());
        let mut steps = Meter::new(0, None, true).steps.into_inner();
        (steps.batches, steps.elapsed, steps.waited) = (100, second, second);
        let work = Work { write: second * workers as u32, ..Work::default() };
        let advice_with =
            |worker_cpu| judge(&work, &steps, &Facts { workers, worker_cpu, ..Facts::default() }).1;
        assert!(advice_with(Some(CpuTimes::default())).contains(&format!("num_workers({})", 4 * workers)));
        assert!(advice_with(None).starts_with("every core is writing"));
    }
}

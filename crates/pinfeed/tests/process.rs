//! What a loader does to its process: memory, threads and descriptors.
//!
//! `make soak` runs these at full length, by setting `PINFEED_SOAK`.
#![cfg(target_os = "linux")]

use std::fs;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use pinfeed::prelude::*;
use pinfeed::{OnFault, Padded, Report, Rng, Stream, StreamLoader};

/// These tests measure the whole process, so they take turns.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn length(short: usize, soak: usize) -> usize {
    if std::env::var_os("PINFEED_SOAK").is_some() { soak } else { short }
}

#[derive(Debug)]
struct Footprint {
    threads: usize,
    descriptors: usize,
    kib: usize,
}

impl Footprint {
    fn now() -> Self {
        // A joined thread can stay listed for a moment.
        sleep(Duration::from_millis(100));
        let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let is_ours = |task: &std::path::PathBuf| {
            fs::read_to_string(task.join("comm")).is_ok_and(|name| name.starts_with("pinfeed"))
        };
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:"))
            .unwrap()
            .trim_end_matches("kB")
            .trim();
        Self {
            threads: list("/proc/self/task").filter(is_ours).count(),
            descriptors: list("/proc/self/fd").count(),
            kib: kib.parse().unwrap(),
        }
    }

    fn assert_flat_since(&self, before: &Self) {
        println!("before: {before:?}, after: {self:?}");
        assert_eq!((self.threads, self.descriptors), (before.threads, before.descriptors));
        assert!(self.kib < before.kib + 4096);
    }
}

#[test]
fn nothing_grows_with_steps() {
    let _alone = alone();
    let steps = length(40_000, 1_000_000);
    let loader =
        Loader::builder(pinfeed::from_fn(1001, |index| index as i64))
            .try_map(|index, _| {
                if index == 500 { Err("bad".into()) } else { Ok((vec![index; 2500], index.to_string())) }
            })
            .on_fault(OnFault::Replace)
            .max_faults(u64::MAX)
            .batch_size(4)
            .shuffle(true)
            .num_workers(3)
            .build(Host)
            .unwrap();
    let mut batches = loader.epochs(u64::MAX).flatten().map(Result::unwrap);
    batches.nth(steps / 10);
    let before = Footprint::now();
    batches.nth(steps);
    Footprint::now().assert_flat_since(&before);
    assert_eq!(before.threads, 4, "three workers, and one thread that reads ahead");
}

fn build_and_drop(rng: &mut Rng) {
    let (workers, depth, batch_size, steps) =
        (rng.below(6), 1 + rng.below(5), 1 + rng.below(8), rng.below(12));
    let row = |index: i64| vec![index; 10_000];
    let over_dataset = || {
        Loader::builder(pinfeed::from_fn(30, |index| index as i64))
            .num_workers(workers)
            .prefetch(depth)
            .batch_size(batch_size)
    };
    let taken = match rng.below(3) {
        0 => take_steps(over_dataset().map(move |n, _| row(n)), steps),
        1 => take_steps(over_dataset().map(move |n, _| Padded::new(row(n), 0)), steps),
        _ => {
            let builder =
                StreamLoader::builder(Stream::new(0..).merge(Stream::new(0..))).map(move |n, _| row(n));
            builder
                .num_workers(workers)
                .prefetch(depth)
                .batch_size(batch_size)
                .build(Host)
                .unwrap()
                .iter()
                .take(steps)
                .flatten()
                .count()
        }
    };
    assert_eq!(taken, steps);
}

#[test]
fn loaders_dropped_at_random_points_leave_nothing_behind() {
    let _alone = alone();
    let mut rng = Rng::new(3);
    (0..100).for_each(|_| build_and_drop(&mut rng));
    let before = Footprint::now();
    (0..length(150, 1000)).for_each(|_| build_and_drop(&mut rng));
    Footprint::now().assert_flat_since(&before);
    assert_eq!(before.threads, 0);
}

/// The report after 100 slow steps of 2 MiB, each of which is given to `model`.
fn report_after(leak_in_map: bool, mut model: impl FnMut(pinfeed::HostTensor<u8>)) -> Report {
    let builder = Loader::builder(pinfeed::from_fn(100, |_| vec![1_u8; 2 << 20])).map(move |row, _| {
        if leak_in_map {
            std::hint::black_box(row.clone().leak());
        }
        row
    });
    let loader = builder.prefetch(2).build(Host).unwrap();
    for batch in &loader {
        model(batch.unwrap());
        sleep(Duration::from_millis(12));
    }
    loader.report()
}

#[test]
fn a_leak_is_reported_as_not_the_loaders() {
    let _alone = alone();
    let mut kept = Vec::new();
    for report in [report_after(true, drop), report_after(false, |batch| kept.push(batch))] {
        assert!(report.warnings.concat().contains("memory that is not the loader's grows"), "{report}");
        assert!(
            report.memory.other_growth_per_s > 10.0 * report.memory.loader_growth_per_s.abs(),
            "{report}"
        );
        assert!(report.memory.ring_bytes <= 8 << 20, "{report}");
    }
    let healthy = report_after(false, drop);
    assert!(healthy.warnings.is_empty(), "{healthy}");
}

#[test]
fn the_threads_of_a_full_ring_sleep() {
    let _alone = alone();
    let loader = Loader::builder(vec![0_i64; 100]).num_workers(4).build(Host).unwrap();
    // How often the loader's threads have been given a core.
    let time_slices = || -> u64 {
        let tasks = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
        let ours = tasks
            .filter_map(|task| fs::read_to_string(task.join("status")).ok())
            .filter(|status| status.contains("pinfeed-"));
        let count = |line: &str| {
            line.split_once("ctxt_switches:").map(|(_, count)| count.trim().parse::<u64>().unwrap())
        };
        ours.map(|status| {
            status.lines().filter_map(count).sum::<u64>()
                + u64::from(status.contains("(running)")) * u64::from(u32::MAX)
        })
        .sum()
    };
    let is_asleep = |_| {
        let before = time_slices();
        sleep(Duration::from_millis(300));
        (1..u32::MAX.into()).contains(&before) && time_slices() == before
    };
    assert!((0..50).any(is_asleep));
    assert_eq!(loader.iter().count(), 100);
}

/// How many good batches come in `steps` steps, across the ends of epochs.
fn take_steps<S: Sample>(builder: pinfeed::LoaderBuilder<S>, steps: usize) -> usize {
    builder.build(Host).unwrap().epochs(99).flatten().take(steps).flatten().count()
}

//! Memory: what is the loader's, what is not, and which of the two is growing.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use pinfeed_batch::internal::RingUsage;
use serde::{Deserialize, Serialize};

use crate::extension::ExtensionUsage;
use crate::os;

/// The history is thinned to half when it has this many points, so it spans a run of any length.
const MAX_POINTS: usize = 64;
const FIRST_INTERVAL: Duration = Duration::from_millis(50);

/// Steady growth of less than this is not worth a warning.
const LEAK_BYTES: f64 = (32 << 20) as f64;

/// The memory of a loader, set apart from the rest of its process. Sizes are in bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Memory {
    /// The loader's slots in ordinary memory. Batches that have been delivered are not among them.
    pub ring_bytes: u64,
    /// The loader's page-locked slots.
    pub pinned_bytes: u64,
    /// The loader's slots and resident arrays on GPUs.
    pub device_bytes: u64,
    /// What sources keep in the loader, by name: `index` and `cache` for pictures, and `fetched` and `blocks`.
    #[serde(default)]
    pub source_bytes: BTreeMap<String, u64>,
    /// The `index` of `source_bytes`: the JPEG seek index.
    pub index_bytes: u64,
    /// The `cache` of `source_bytes`: decoded pictures.
    pub cache_bytes: u64,
    /// The rest of the process's own memory: the model, the data set's tables, the workers' scratch
    /// space, and the batches that the program holds.
    pub other_bytes: u64,
    /// Pages of files that the process has mapped. Unless they are on a ramdisk, the kernel takes
    /// them back when it needs to.
    pub mapped_file_bytes: u64,
    /// The whole machine's cached file pages, which memory graphs often count as used, though the
    /// kernel takes them back too.
    pub page_cache_bytes: u64,
    /// How fast the loader's memory has grown over the later half of the run, in bytes a second.
    pub loader_growth_per_s: f64,
    /// The same for `other_bytes`. A leak in the program, or in a library that it calls, shows here.
    pub other_growth_per_s: f64,
}

/// What a loader holds.
pub(crate) struct Held {
    rings: u64,
    pinned: u64,
    device: u64,
    of_sources: BTreeMap<String, u64>,
}

impl Held {
    pub fn by(rings: &[RingUsage], extensions: &[ExtensionUsage]) -> Self {
        let in_rings = |bytes: fn(&RingUsage) -> u64| rings.iter().map(bytes).sum();
        let of_sources = extensions.iter().flat_map(|usage| &usage.memory);
        Self {
            rings: in_rings(|ring| ring.host_bytes),
            pinned: in_rings(|ring| ring.pinned_bytes),
            device: in_rings(|ring| ring.device_bytes),
            of_sources: of_sources.map(|&(name, bytes)| (name.into(), bytes)).collect(),
        }
    }

    fn on_host(&self) -> u64 {
        self.rings + self.pinned + self.of_sources.values().sum::<u64>()
    }

    /// The process's own memory that is not the loader's, and its mapped files.
    fn rest(&self) -> (u64, u64) {
        let resident = os::resident_memory();
        // Some drivers count page-locked memory as shared, and some as private. A cache may be either, too.
        let ours_as_shared = (self.on_host() - self.rings).min(resident.shared);
        let other = (resident.private + ours_as_shared).saturating_sub(self.on_host());
        (other, resident.files + resident.shared - ours_as_shared)
    }
}

#[derive(Clone, Copy)]
struct Point {
    at: Instant,
    loader: u64,
    other: u64,
}

#[derive(Clone)]
pub(crate) struct History {
    points: Vec<Point>,
    interval: Duration,
}

impl Default for History {
    fn default() -> Self {
        Self { points: Vec::new(), interval: FIRST_INTERVAL }
    }
}

impl History {
    /// Adds a point if one is due.
    pub fn update(&mut self, now: Instant, held: impl FnOnce() -> Held) {
        if self.points.last().is_some_and(|last| now < last.at + self.interval) {
            return;
        }
        if self.points.len() == MAX_POINTS {
            self.points = self.points.iter().copied().step_by(2).collect();
            self.interval *= 2;
        }
        let held = held();
        self.points.push(Point { at: now, loader: held.on_host(), other: held.rest().0 });
    }

    /// The report's part, and a warning if the rest of the process seems to leak.
    pub(super) fn summarise(&self, held: &Held) -> (Memory, Option<String>) {
        // The earlier half holds the warm-up, in which everything grows.
        let later = &self.points[self.points.len() / 2..];
        let (loader, other) = (Trend::of(later, |point| point.loader), Trend::of(later, |point| point.other));
        let leak = (other.is_steady && other.per_second * other.seconds > LEAK_BYTES).then(|| {
            let rate = ByteSize(other.per_second as u64);
            format!("memory that is not the loader's grows by {rate} a second; look for kept batches or tensors, or a leak in your code or a library")
        });
        let (other_bytes, mapped_file_bytes) = held.rest();
        let named = |name: &str| held.of_sources.get(name).copied().unwrap_or(0);
        let memory = Memory {
            ring_bytes: held.rings,
            pinned_bytes: held.pinned,
            device_bytes: held.device,
            source_bytes: held.of_sources.clone(),
            index_bytes: named("index"),
            cache_bytes: named("cache"),
            other_bytes,
            mapped_file_bytes,
            page_cache_bytes: os::page_cache_bytes(),
            loader_growth_per_s: loader.per_second,
            other_growth_per_s: other.per_second,
        };
        (memory, leak)
    }
}

#[derive(Default)]
struct Trend {
    /// The median slope between any two points, which one large allocation hardly moves.
    per_second: f64,
    /// Whether nearly every later point is above every earlier one.
    is_steady: bool,
    seconds: f64,
}

impl Trend {
    fn of(points: &[Point], bytes: fn(&Point) -> u64) -> Self {
        let [first, _, _, .., last] = points else { return Self::default() };
        let slope = |a: &Point, b: &Point| (bytes(b) as f64 - bytes(a) as f64) / (b.at - a.at).as_secs_f64();
        let mut slopes: Vec<f64> = points
            .iter()
            .enumerate()
            .flat_map(|(number, a)| points[number + 1..].iter().map(move |b| slope(a, b)))
            .collect();
        slopes.sort_by(f64::total_cmp);
        Self {
            per_second: slopes[slopes.len() / 2],
            is_steady: slopes[slopes.len() / 10] > 0.0,
            seconds: (last.at - first.at).as_secs_f64(),
        }
    }
}

//! The part of a machine that is nearest to a GPU. Memory that a thread there first touches is near it too.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

/// Linux lists here each GPU that NVIDIA's driver has, under its PCI address.
const GPUS: &str = "/sys/bus/pci/drivers/nvidia";

/// The cores of one or more NUMA nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Locality {
    cores: Vec<RangeInclusive<usize>>,
    /// How many of the machine's GPUs these cores are nearest to.
    gpus: usize,
}

impl Locality {
    /// Of the GPU at this PCI address. `None` unless Linux gives it a node.
    pub fn of_gpu(address: &str) -> Option<Self> {
        Self::read(Path::new(GPUS), address)
    }

    /// As [`of_gpu`](Self::of_gpu), from the folder that lists the GPUs.
    pub fn read(gpus: &Path, address: &str) -> Option<Self> {
        let node_of = |gpu: &Path| fs::read_to_string(gpu.join("numa_node")).ok()?.trim().parse::<u32>().ok();
        let gpu = gpus.join(address.to_lowercase());
        let node = node_of(&gpu)?;
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse().ok()?..=last.parse().ok()?)
        };
        let cores = fs::read_to_string(gpu.join("local_cpulist")).ok()?;
        let is_near = |entry: &fs::DirEntry| node_of(&entry.path()) == Some(node);
        Some(Self {
            cores: cores.trim().split(',').map(range).collect::<Option<_>>()?,
            gpus: fs::read_dir(gpus).ok()?.flatten().filter(is_near).count(),
        })
    }

    /// Where to keep the `workers` of a process that feeds these GPUs, and is one of `ranks` on its machine.
    ///
    /// `None` if they might find too few cores there, which costs more than far memory does.
    pub fn for_workers(gpus: Vec<Self>, workers: usize, ranks: usize) -> Option<Self> {
        let neighbours = gpus.iter().map(|gpu| gpu.gpus).max()?.clamp(1, ranks.max(1));
        let all = Self { cores: gpus.into_iter().flat_map(|gpu| gpu.cores).collect(), gpus: neighbours };
        (workers * neighbours <= all.allowed_cores().len()).then_some(all)
    }

    /// Keeps the calling thread on those of the cores that it is allowed, if there are any.
    pub fn enter(&self) {
        affinity::set(&self.allowed_cores());
    }

    fn allowed_cores(&self) -> Vec<usize> {
        affinity::get().filter(|core| self.cores.iter().any(|range| range.contains(core))).collect()
    }
}

#[cfg(target_os = "linux")]
mod affinity {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    pub fn get() -> impl Iterator<Item = usize> {
        let allowed = sched_getaffinity(None).unwrap_or_default();
        (0..CpuSet::MAX_CPU).filter(move |&core| allowed.is_set(core))
    }

    pub fn set(cores: &[usize]) {
        let mut set = CpuSet::new();
        cores.iter().for_each(|&core| set.set(core));
        // An empty set is refused, and the thread then stays where it may run.
        let _ = sched_setaffinity(None, &set);
    }
}

#[cfg(not(target_os = "linux"))]
mod affinity {
    pub fn get() -> impl Iterator<Item = usize> {
        std::iter::empty()
    }

    pub fn set(_: &[usize]) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// A machine with a GPU for each node and list of cores.
    fn localities<const N: usize>(gpus: [(i32, &str); N]) -> [Option<Locality>; N] {
        let folder = tempfile::tempdir().unwrap();
        for (number, (node, cores)) in gpus.iter().enumerate() {
            let gpu = folder.path().join(format!("0000:a{number}:00.0"));
            fs::create_dir(&gpu).unwrap();
            fs::write(gpu.join("numa_node"), format!("{node}\n")).unwrap();
            fs::write(gpu.join("local_cpulist"), format!("{cores}\n")).unwrap();
        }
        // The driver writes addresses in capitals.
        std::array::from_fn(|number| Locality::read(folder.path(), &format!("0000:A{number}:00.0")))
    }

    #[test]
    fn a_gpu_has_the_cores_of_its_node() {
        let [first, _, last, unplaced] =
            localities([(0, "0-47,96"), (0, "0-47,96"), (1, "48-95"), (-1, "0-96")]);
        assert_eq!(first, Some(Locality { cores: vec![0..=47, 96..=96], gpus: 2 }));
        assert_eq!((last, unplaced), (Some(Locality { cores: vec![48..=95], gpus: 1 }), None));
    }

    #[test]
    fn workers_stay_near_their_gpu_only_where_each_gets_a_core() {
        let core = affinity::get().last().unwrap();
        let [gpu, _] = localities([(0, &*core.to_string()); 2]).map(Option::unwrap);
        let place = |workers, ranks| Locality::for_workers(vec![gpu.clone()], workers, ranks);
        assert_eq!((place(2, 1), place(1, 2)), (None, None));

        let near = place(1, 1).unwrap();
        let cores_after_entering = move || (near.enter(), affinity::get().collect::<Vec<_>>()).1;
        assert_eq!(std::thread::spawn(cores_after_entering).join().unwrap(), [core]);
    }
}

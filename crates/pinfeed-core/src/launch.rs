//! Reading this process's rank from torchrun, an MPI launcher or Slurm.

use std::num::NonZero;
use std::{env, iter, thread};

use crate::{Error, Result, os};

/// This process's place among those that a launcher started.
///
/// ```
/// # use pinfeed_core::{Host, Launch, Loader};
/// let launch = Launch::from_env()?;
/// // With tch, build for `Tch::new(pinfeed::device_for(&launch))`.
/// let loader = Loader::builder(vec![0.5_f32; 100]).shard_for(&launch).build(Host)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    launcher: Option<&'static str>,
    rank: usize,
    world: usize,
    local_rank: usize,
    local_world: usize,
    /// The cores that the ranks on this machine share, where the launcher may have confined each to a part.
    shared_cores: Option<usize>,
}

impl Launch {
    /// Reads the variables of torchrun, Open MPI's `mpirun`, MPICH's or Intel MPI's `mpiexec`, or Slurm's
    /// `srun`, in that order, as the first three often run inside a Slurm job. With no launcher, this is
    /// rank 0 of 1.
    pub fn from_env() -> Result<Self> {
        Self::read(&Variables(|name: &str| {
            env::var_os(name).map(|value| value.to_string_lossy().into_owned())
        }))
    }

    /// `"torchrun"`, `"mpirun"` (Open MPI), `"mpiexec"` (MPICH, Intel MPI) or `"srun"`, if one of them
    /// started this process.
    pub fn launcher(&self) -> Option<&str> {
        self.launcher
    }

    /// This process's number among all, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of processes.
    #[doc(alias = "world_size")]
    pub fn world(&self) -> usize {
        self.world
    }

    /// This process's number on its machine. For the number of its GPU, see [`gpu`](Self::gpu).
    pub fn local_rank(&self) -> usize {
        self.local_rank
    }

    /// The number of processes on this machine.
    pub fn local_world(&self) -> usize {
        self.local_world
    }

    /// The number of this process's GPU among the `visible` ones that it sees, or `None` if it sees none.
    ///
    /// It is right whether the launcher shows each process all GPUs or, like `srun --gpus-per-task=1`, only its
    /// own. More ranks than GPUs share them evenly.
    pub fn gpu(&self, visible: usize) -> Option<usize> {
        self.local_rank.checked_rem(visible)
    }

    /// The default number of workers.
    pub(crate) fn cores_for_this_process() -> usize {
        let allowed = thread::available_parallelism().map_or(1, NonZero::get);
        // Variables that make no sense matter only to a program that asks for its rank.
        Self::from_env().map_or(allowed, |launch| launch.share_of(allowed))
    }

    fn share_of(&self, allowed: usize) -> usize {
        (self.shared_cores.unwrap_or(allowed) / self.local_world).clamp(1, allowed)
    }

    fn read(vars: &Variables<impl Fn(&str) -> Option<String>>) -> Result<Self> {
        let read =
            |launcher, [rank, world, local_rank]: [&str; 3], local_world: Option<usize>, shared_cores| {
                let (rank_name, world_name) = (rank, world);
                let (Some(rank), Some(world)) = (vars.number(rank)?, vars.number(world)?) else {
                    return Err(Error::argument(format!(
                        "only one of {rank_name} and {world_name} is set; set both or neither"
                    )));
                };
                if rank >= world {
                    return Err(Error::argument(format!(
                        "{rank_name} is {rank} and {world_name} is {world}; ranks count from 0"
                    )));
                }
                let (local_rank, local_world) =
                    (vars.number(local_rank)?.unwrap_or(0), local_world.unwrap_or(1).max(1));
                Ok(Self { launcher: Some(launcher), rank, world, local_rank, local_world, shared_cores })
            };
        // A batch script has SLURM_PROCID and SLURM_NTASKS too, but is one process. Only `srun` sets this.
        let in_slurm_step = vars.has("SLURM_STEP_NUM_TASKS");
        // `srun --mpi=pmi2` sets PMI_RANK too, and `mpiexec` starts its proxies as a Slurm step. Only `mpiexec` sets this.
        let under_mpiexec = vars.has("MPI_LOCALRANKID");
        let machine_cores = || vars.number("SLURM_CPUS_ON_NODE").map(|cores| cores.or_else(os::online_cores));
        if vars.has("RANK") {
            read("torchrun", ["RANK", "WORLD_SIZE", "LOCAL_RANK"], vars.number("LOCAL_WORLD_SIZE")?, None)
        } else if vars.has("OMPI_COMM_WORLD_RANK") {
            let names = ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"];
            read("mpirun", names, vars.number("OMPI_COMM_WORLD_LOCAL_SIZE")?, machine_cores()?)
        } else if vars.has("PMI_RANK") && (under_mpiexec || !in_slurm_step) {
            let names = ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"];
            read("mpiexec", names, vars.number("MPI_LOCALNRANKS")?, machine_cores()?)
        } else if vars.has("PMI_ID") && under_mpiexec {
            Err(Error::argument(
                "PMI_ID is set in place of PMI_RANK and PMI_SIZE, so the number of processes is unknown; \
                 start mpiexec without -pmi-port, or give the loader its place with `shard(rank, world)`",
            ))
        } else if in_slurm_step {
            let names = ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"];
            let node = vars.number("SLURM_NODEID")?.unwrap_or(0);
            let local_world = vars.0("SLURM_STEP_TASKS_PER_NODE").and_then(|list| tasks_on_node(&list, node));
            read("srun", names, local_world, vars.number("SLURM_CPUS_ON_NODE")?)
        } else {
            Ok(Self { launcher: None, rank: 0, world: 1, local_rank: 0, local_world: 1, shared_cores: None })
        }
    }
}

struct Variables<F>(F);

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    fn has(&self, name: &str) -> bool {
        self.0(name).is_some_and(|value| !value.trim().is_empty())
    }

    fn number(&self, name: &str) -> Result<Option<usize>> {
        let parse = |value: String| {
            value.trim().parse().map_err(|_| {
                Error::argument(format!("{name} is {value:?}, which is not a whole number from 0 up"))
            })
        };
        self.0(name).filter(|_| self.has(name)).map(parse).transpose()
    }
}

/// Reads Slurm's list of tasks by node, in which `4(x2),1` means 4, 4 and 1.
fn tasks_on_node(list: &str, node: usize) -> Option<usize> {
    let run = |entry: &str| {
        let (tasks, nodes) =
            entry.strip_suffix(')').and_then(|entry| entry.split_once("(x")).unwrap_or((entry, "1"));
        Some(iter::repeat_n(tasks.parse().ok()?, nodes.parse().ok()?))
    };
    list.split(',').map_while(run).flatten().nth(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(variables: &str) -> Result<Launch> {
        let find = |name: &str| {
            variables.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        Launch::read(&Variables(find))
    }

    fn place(variables: &str) -> (Option<&'static str>, [usize; 4]) {
        let launch = launch(variables).unwrap();
        (launch.launcher, [launch.rank, launch.world, launch.local_rank, launch.local_world])
    }

    const SRUN: &str = "SLURM_PROCID=8 SLURM_STEP_NUM_TASKS=11 SLURM_LOCALID=0 SLURM_NODEID=2 \
                        SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_CPUS_ON_NODE=24";
    const TORCHRUN: &str = "RANK=5 WORLD_SIZE=16 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4";
    const MPIEXEC: &str = "PMI_RANK=7 PMI_SIZE=12 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=6";

    #[test]
    fn each_launcher_is_read() {
        assert_eq!(place(TORCHRUN), (Some("torchrun"), [5, 16, 1, 4]));
        assert_eq!(place(SRUN), (Some("srun"), [8, 11, 0, 3]));
        let mpirun = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2";
        assert_eq!(place(mpirun), (Some("mpirun"), [2, 3, 1, 2]));
        assert_eq!(place(MPIEXEC), (Some("mpiexec"), [7, 12, 1, 6]));
        assert_eq!(place("PMI_RANK=7 PMI_SIZE=12"), (Some("mpiexec"), [7, 12, 0, 1]));
    }

    #[test]
    fn mpiexec_inside_a_slurm_job_wins_and_divides_the_cores_of_the_job() {
        let both = format!("{SRUN} {MPIEXEC}");
        assert_eq!(place(&both), place(MPIEXEC));
        assert_eq!(launch(&both).unwrap().share_of(24), 4);
        assert_eq!(place(&format!("{MPIEXEC} {TORCHRUN}")), place(TORCHRUN));
    }

    #[test]
    fn srun_is_still_srun_when_it_speaks_pmi() {
        let pmi2 = format!("{SRUN} PMI_RANK=8 PMI_SIZE=11 PMI_FD=9");
        assert_eq!(launch(&pmi2).unwrap(), launch(SRUN).unwrap());
    }

    #[test]
    fn the_gpu_is_one_that_the_process_sees() {
        let fourth = launch("RANK=7 WORLD_SIZE=8 LOCAL_RANK=3 LOCAL_WORLD_SIZE=4").unwrap();
        assert_eq!(
            [0, 1, 2, 4, 8].map(|visible| fourth.gpu(visible)),
            [None, Some(0), Some(1), Some(3), Some(3)]
        );
    }

    #[test]
    fn torchrun_inside_a_slurm_job_wins() {
        assert_eq!(place(&format!("{SRUN} {TORCHRUN}")), place(TORCHRUN));
        assert_eq!(place(&format!("{SRUN} WORLD_SIZE=11")), place(SRUN));
    }

    #[test]
    fn a_batch_script_without_srun_is_one_process() {
        assert_eq!(place("SLURM_PROCID=0 SLURM_NTASKS=8"), (None, [0, 1, 0, 1]));
    }

    #[test]
    fn ranks_on_one_machine_divide_its_cores() {
        assert_eq!(launch("").unwrap().share_of(64), 64);
        assert_eq!(launch(TORCHRUN).unwrap().share_of(64), 16);
        assert_eq!(launch(TORCHRUN).unwrap().share_of(2), 1);
        // Whether or not Slurm has already confined each task to its third.
        assert_eq!([8, 24].map(|allowed| launch(SRUN).unwrap().share_of(allowed)), [8, 8]);
    }

    #[test]
    fn bad_variables_are_named() {
        for (variables, expected) in [
            ("RANK=1", "only one of RANK and WORLD_SIZE"),
            ("RANK=one WORLD_SIZE=2", "RANK is \"one\""),
            ("RANK=2 WORLD_SIZE=2", "RANK is 2 and WORLD_SIZE is 2"),
            ("PMI_RANK=1", "only one of PMI_RANK and PMI_SIZE"),
            ("PMI_ID=1 PMI_PORT=node:44309 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2", "without -pmi-port"),
        ] {
            let message = launch(variables).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}

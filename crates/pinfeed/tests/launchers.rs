//! Loaders in processes that real MPI launchers start. Each test has its launcher run this program again.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use pinfeed::Launch;
use pinfeed::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const SAMPLES: usize = 100;
const RANKS: usize = 3;
/// Names the folder in which each rank leaves its `Share`.
const FOLDER: &str = "PINFEED_TEST_SHARES";

const HYDRA: &str = "mpiexec.hydra -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1";
const OPEN_MPI: &str = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --host localhost";

#[derive(Serialize, Deserialize)]
struct Share {
    launcher: Option<String>,
    /// Rank, world, local rank and local world.
    place: [usize; 4],
    samples: Vec<i64>,
}

#[test]
#[ignore = "the other tests start it, once for each rank"]
fn one_rank() -> anyhow::Result<()> {
    let launch = Launch::from_env()?;
    let indices = pinfeed::from_fn(SAMPLES, |index| index as i64);
    let loader = Loader::builder(indices).batch_size(8).shuffle(true).shard_for(&launch).build(Host)?;
    let mut share = Share {
        launcher: launch.launcher().map(str::to_owned),
        place: [launch.rank(), launch.world(), launch.local_rank(), launch.local_world()],
        samples: Vec::new(),
    };
    for batch in loader.iter() {
        share.samples.extend(batch?.as_slice());
    }
    // Not named by rank: processes that all think themselves rank 0 must each leave a file.
    if let Some(folder) = env::var_os(FOLDER) {
        fs::write(Path::new(&folder).join(std::process::id().to_string()), serde_json::to_vec(&share)?)?;
    }
    Ok(())
}

/// `None` if the launcher is not installed, which is a failure in CI.
fn start_ranks(launcher: &str, folder: &Path) -> Option<Output> {
    let mut words = launcher.split(' ');
    let program = words.next().unwrap();
    let mut command = Command::new(program);
    command.args(words).args(["-n", &RANKS.to_string()]).arg(env::current_exe().unwrap());
    command.args(["one_rank", "--exact", "--ignored"]).stdin(Stdio::null());
    // The tests may themselves run in a job, whose machines and ranks the launcher must not take up.
    command.env_clear().envs(
        env::vars_os().filter(|(name, _)| {
            ["PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH"].iter().any(|kept| name == kept)
        }),
    );
    match command.env(FOLDER, folder).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && env::var_os("CI").is_none() => {
            // Past the harness, which hides what a passing test prints.
            let notice = format!("{program} is not installed, so nothing was checked under it\n");
            io::Write::write_all(&mut io::stderr(), notice.as_bytes()).unwrap();
            None
        }
        output => Some(output.unwrap_or_else(|error| panic!("cannot start {program}: {error}"))),
    }
}

fn each_sample_is_seen_once(launcher: &str, name: &str) {
    let folder = TempDir::new().unwrap();
    let Some(output) = start_ranks(launcher, folder.path()) else { return };
    assert!(output.status.success(), "{output:?}");

    let read = |entry: io::Result<fs::DirEntry>| fs::read(entry.unwrap().path()).unwrap();
    let files = fs::read_dir(folder.path()).unwrap().map(read);
    let mut shares: Vec<Share> = files.map(|bytes| serde_json::from_slice(&bytes).unwrap()).collect();
    let mut seen: Vec<i64> = shares.iter().flat_map(|share| share.samples.clone()).collect();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..SAMPLES as i64));

    shares.sort_by_key(|share| share.place);
    let places: Vec<_> = shares.iter().map(|share| (share.launcher.as_deref(), share.place)).collect();
    assert_eq!(places, Vec::from_iter((0..RANKS).map(|rank| (Some(name), [rank, RANKS, rank, RANKS]))));
}

#[test]
fn under_mpich_each_sample_is_seen_once() {
    each_sample_is_seen_once(HYDRA, "mpiexec");
}

#[test]
fn under_open_mpi_each_sample_is_seen_once() {
    each_sample_is_seen_once(OPEN_MPI, "mpirun");
}

#[test]
fn mpich_with_a_pmi_port_is_refused_as_it_hides_the_number_of_ranks() {
    let folder = TempDir::new().unwrap();
    let Some(output) = start_ranks(&format!("{HYDRA} -pmi-port"), folder.path()) else { return };
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(!output.status.success() && printed.contains("without -pmi-port"), "{output:?}");
}

//! The replay buffer, through its public API.

mod compression;
mod ending;
mod pace;
mod priorities;
mod sampling;

use std::thread;
use std::time::{Duration, Instant};

use pinfeed_core::{Host, Sample, StreamLoader};
use pinfeed_replay::{Replay, Sampled, SampledBatch};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn loader<T: Sample + Sync>(replay: &Replay<T>, batch_size: usize) -> StreamLoader<Sampled<T>, Host> {
    let builder = StreamLoader::builder(replay.stream()).batch_size(batch_size);
    builder.num_workers(2).timeout(PATIENCE).build(Host).unwrap()
}

/// One batch, with nothing drawn ahead of it.
fn draw<T: Sample + Sync>(replay: &Replay<T>, batch_size: usize) -> SampledBatch<Host, T> {
    let loader = StreamLoader::builder(replay.stream()).batch_size(batch_size).num_workers(0).build(Host);
    loader.unwrap().iter().next().unwrap().unwrap()
}

fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Gives other threads time to do what they should not, or to fall asleep.
fn linger() {
    thread::sleep(Duration::from_millis(30));
}

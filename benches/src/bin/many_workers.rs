//! How the rate grows with workers, on tiny samples that sleep for 1 ms and so need no core of their own.
//!
//!     many_workers [WORKERS]

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use pinfeed::{Host, from_fn};

const ROUNDS: usize = 5;
const BATCH_SIZE: usize = 256;

/// Samples a second at the default depth, over about two seconds that start at the first batch.
fn rate(workers: usize) -> Result<f64> {
    let samples = from_fn(1 << 40, |index| (thread::sleep(Duration::from_millis(1)), index as i64).1);
    let loader = pinfeed::loader(samples).batch_size(BATCH_SIZE).num_workers(workers).build(Host)?;
    let (mut epoch, steps) = (loader.iter(), 8 * workers);
    epoch.next().transpose()?;
    let start = Instant::now();
    epoch.take(steps).try_for_each(|batch| batch.map(drop))?;
    Ok((steps * BATCH_SIZE) as f64 / start.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let workers = std::env::args().nth(1).map_or(Ok(64), |workers| workers.parse())?;
    let mut ratios = (0..ROUNDS).map(|_| Ok(rate(workers)? / rate(1)?)).collect::<Result<Vec<_>>>()?;
    ratios.sort_by(f64::total_cmp);
    let [least, median, most] = [0, ROUNDS / 2, ROUNDS - 1].map(|place| ratios[place]);
    println!("{workers} workers load {median:.1} times as fast as one ({least:.1} to {most:.1})");
    Ok(())
}

//! pinfeed's side of `benches/replay/race.py`, which describes the workload and the protocol.

use std::io::stdin;
use std::time::Instant;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use pinfeed::{BoxError, Compressed, Field, Host, Replay, ReplayWriter, Rng, Sample, Scratch, StreamLoader};

const ACTORS: u64 = 20;
const CAPACITY: usize = 100_000;
const BATCH_SIZE: usize = 256;
const WARM_UP: usize = 32;

/// An observation that is kept as it is.
struct Raw {
    pixels: Vec<u8>,
    shape: [usize; 3],
}

impl Field for Raw {
    type Element = u8;

    fn shape(&self) -> impl AsRef<[usize]> {
        self.shape
    }

    fn write(&self, row: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        row.copy_from_slice(&self.pixels);
        Ok(())
    }
}

fn main() -> Result<()> {
    let [_, storage, path, side] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: replay lz4|raw FRAMES SIDE");
    };
    let frames = fs::read(path).with_context(|| format!("cannot read {path}"))?;
    let side: usize = side.parse().context("SIDE is not a number")?;
    let (shape, frame) = ([4, side, side], side * side);
    ensure!(side > 0 && frames.len() / frame >= 4, "{path} has fewer than 4 frames");
    let pick = |rng: &mut Rng| &frames[rng.below(frames.len() / frame - 3) * frame..][..4 * frame];
    match storage.as_str() {
        "lz4" => run(|rng| Compressed::lz4(pick(rng), shape).expect("the shape fits")),
        "raw" => run(|rng| Raw { pixels: pick(rng).to_vec(), shape }),
        _ => bail!("the storage is `{storage}`; it must be lz4 or raw"),
    }
}

fn run<F: Sample + Sync>(observe: impl Fn(&mut Rng) -> F + Sync) -> Result<()> {
    let builder = Replay::builder(CAPACITY).prioritized(0.6).beta(0.4);
    let (writer, replay) = builder.min_fill(CAPACITY).samples_per_insert(8.0).build()?;
    let act = |writer: ReplayWriter<_>, mut rng: Rng| {
        while writer.insert((observe(&mut rng), rng.below(18) as i64, 0.0_f32)).is_ok() {}
    };
    thread::scope(|scope| {
        for actor in 0..ACTORS {
            let writer = writer.clone();
            scope.spawn(move || act(writer, Rng::new(actor)));
        }
        learn(replay)
    })
}

/// Dropping `replay` at the end stops the actors.
fn learn<F: Sample + Sync>(replay: Replay<(F, i64, f32)>) -> Result<()> {
    let loader = StreamLoader::builder(replay.stream()).batch_size(BATCH_SIZE).build(Host)?;
    let mut rng = Rng::new(ACTORS);
    let mut take = |batches: usize| {
        loader.iter().take(batches).try_for_each(|batch| {
            let priorities = [(); BATCH_SIZE].map(|()| rng.uniform(0.01..2.0) as f32);
            replay.update_priorities(batch?.keys.as_slice(), &priorities).map(drop)
        })
    };
    take(WARM_UP)?;
    println!("ready");
    for line in stdin().lines() {
        let batches = line?.trim().parse().context("the line is not a number of batches")?;
        take(WARM_UP)?;
        let start = Instant::now();
        take(batches)?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

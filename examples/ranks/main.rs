//! Trains on MNIST with one process a GPU, and goes on from its checkpoint when it is started again.
//!
//! Start it alone, or with `torchrun --no-python --nproc-per-node 4`, `mpirun` or `srun` on one machine. A run
//! that was killed ends as if it had not been. It may go on with another number of ranks.

mod checkpoint;
mod peers;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use checkpoint::Checkpoint;
use clap::{Parser, value_parser};
use peers::Peers;
use pinfeed::prelude::*;
use pinfeed::{AnyArray, Launch};
use tch::Tensor;
use tch::nn::{self, Module, OptimizerConfig};

const SIDE: usize = 28;
const CLASSES: i64 = 10;
/// Over all ranks, so that their number does not change the training.
const BATCH_SIZE: usize = 96;

/// Trains on MNIST with any number of ranks, and resumes.
#[derive(Parser)]
struct Arguments {
    /// train-images-idx3-ubyte.gz, or any array of u8 with the shape [N, 28, 28]
    images: PathBuf,
    /// train-labels-idx1-ubyte.gz, or any array of N digits
    labels: PathBuf,
    /// The run's folder, which holds its checkpoint
    folder: PathBuf,
    /// Passes over the pictures, those before a restart included
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    epochs: u64,
    /// Steps between checkpoints
    #[arg(long, default_value_t = 500, value_parser = value_parser!(u64).range(1..))]
    save_every: u64,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let launch = Launch::from_env()?;
    let (leads, world) = (launch.rank() == 0, launch.world());
    ensure!(
        BATCH_SIZE.is_multiple_of(world),
        "{world} ranks cannot share {BATCH_SIZE} pictures a step evenly"
    );
    let device = pinfeed::device_for(&launch);

    let checkpoint = Checkpoint::in_folder(&arguments.folder);
    let saved = checkpoint.state()?;
    let loader = Loader::builder(open(&arguments)?)
        .map(|(image, label), ctx| (image.random_crop(SIDE, 2, ctx).normalize::<f32>(MNIST), label))
        .batch_size(BATCH_SIZE / world)
        .shuffle(true)
        .drop_last(true)
        .shard_for(&launch)
        .resume(saved.clone())
        .build(Tch::new(device))?;

    // With one seed, all ranks start from the same weights.
    tch::manual_seed(0);
    let mut weights = nn::VarStore::new(device);
    let model = network(&weights.root());
    if let Some(state) = &saved {
        checkpoint.restore(&mut weights)?;
        let (rank, epoch, position) = (launch.rank(), state.epoch() + 1, state.position());
        println!("rank {rank} resumes in epoch {epoch}, at sample {position}");
    }
    // tch cannot save an optimiser's state, and plain SGD has none.
    let mut optimizer = nn::Sgd::default().build(&weights, 0.05)?;

    let folder = &arguments.folder;
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let mut peers = Peers::meet(&launch, &folder.join("socket"))?;

    let mut step = 0_u64;
    for epoch in loader.epochs(arguments.epochs) {
        let (number, steps, mut total) = (epoch.number() + 1, epoch.remaining(), 0.0);
        for batch in epoch {
            let (images, labels) = batch?;
            let loss = model.forward(&images).cross_entropy_for_logits(&labels);
            optimizer.zero_grad();
            loss.backward();
            let mut shared: Vec<_> = weights.trainable_variables().iter().map(Tensor::grad).collect();
            shared.push(loss.detach());
            peers.average(&mut shared)?;
            optimizer.step();

            total += f64::try_from(loss)?;
            step += 1;
            // After the optimiser's step, so that the weights have learned just the batches that the state counts.
            if leads && step.is_multiple_of(arguments.save_every) {
                checkpoint.save(&weights, &loader.state())?;
            }
        }
        if leads {
            println!("epoch {number}: loss {:.4}", total / steps as f64);
        }
    }
    if leads { checkpoint.save(&weights, &loader.state()) } else { Ok(()) }
}

fn open(Arguments { images, labels, .. }: &Arguments) -> Result<impl Dataset<Item = (Image, i64)> + use<>> {
    let (pictures, digits) = (Array::<u8>::open(images)?, AnyArray::open(labels)?.cast::<i64>().to_vec()?);
    let shape = pictures.shape();
    ensure!(
        shape[1..] == [SIDE, SIDE],
        "{} has the shape {shape:?}, not [N, {SIDE}, {SIDE}]",
        images.display()
    );
    ensure!(
        digits.len() == pictures.len() && digits.iter().all(|digit| (0..CLASSES).contains(digit)),
        "{} must hold {} labels from 0 to 9",
        labels.display(),
        pictures.len()
    );
    Ok(pictures.into_images()?.zip(digits)?)
}

fn network(weights: &nn::Path) -> impl Module + use<> {
    nn::seq()
        .add_fn(Tensor::flat_view)
        .add(nn::linear(weights / "hidden", (SIDE * SIDE) as i64, 128, Default::default()))
        .add_fn(Tensor::relu)
        .add(nn::linear(weights / "scores", 128, CLASSES, Default::default()))
}

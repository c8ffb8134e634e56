//! Trains a small network on a folder of pictures, and reports its accuracy and the wait for data.
//!
//! `make demo` draws its own pictures. `make demo DATA=path` takes a folder for each class, or a folder
//! that holds such a `train` and a `val` or `test`.

mod draw;
mod folders;
mod network;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use folders::Pictures;
use pinfeed::prelude::*;
use pinfeed::{IMAGENET, ImageTensor};
use tch::nn::{self, ModuleT, OptimizerConfig};
use tch::{Device, Kind};

/// The side of the pictures that the network sees.
const SIDE: usize = 32;
const BATCH_SIZE: usize = 128;
const LEARNING_RATE: f64 = 0.01;

/// Training ends at whichever of these comes first, so that the demo is short on any machine and any folder.
const TRAINING_TIME: Duration = Duration::from_secs(45);
const EPOCHS: u64 = 30;

type Batches = Loader<(ImageTensor<f32>, i64), Tch>;

fn main() -> ExitCode {
    let outcome = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => run_on_drawn_pictures(),
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => run(Path::new(folder)),
        _ => Err(anyhow::anyhow!(
            "usage: demo [FOLDER], where FOLDER holds a folder of pictures for each class"
        )),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run_on_drawn_pictures() -> Result<()> {
    let folder = tempfile::tempdir()?;
    println!("Drawing shapes as JPEGs. To train on your own pictures: make demo DATA=path");
    draw::class_folders(folder.path(), 600, [64, 64])?;
    run(folder.path())
}

fn run(folder: &Path) -> Result<()> {
    let Pictures { classes, train, held_out } = Pictures::open(folder)?;
    if classes < 2 {
        bail!("{} has one class; it needs a folder of pictures for each of two or more", folder.display());
    }
    let device = Device::cuda_if_available();
    println!("Training on {} pictures of {classes} classes, on {device:?}", train.len());

    let train = Loader::builder(train)
        .map(|(image, label), ctx| {
            let image = image.random_resized_crop_with(SIDE, 0.7..=1.0, 0.8..=1.25, ctx).random_flip(ctx);
            (image.normalize::<f32>(IMAGENET).channels_last(), label)
        })
        .batch_size(BATCH_SIZE)
        .shuffle(true)
        .seed(42)
        .build(Tch::new(device))?;

    tch::manual_seed(42);
    let weights = nn::VarStore::new(device);
    let model = network::new(&weights.root(), classes);
    fit(&model, &weights, &train)?;

    let held_out = Loader::builder(held_out)
        .map(|(image, label), _| {
            (image.resize(SIDE).center_crop(SIDE).normalize::<f32>(IMAGENET).channels_last(), label)
        })
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))?;
    let (right, total) = tch::no_grad(|| evaluate(&model, &held_out))?;

    let report = train.report();
    println!("\n{report}\n");
    println!("Accuracy on {total} held-out pictures: {:.1}%", 100.0 * right as f64 / total as f64);
    println!("Accuracy of a random guess: {:.1}%", 100.0 / classes as f64);
    println!("Time spent waiting for data: {:.1}%", 100.0 * report.wait_fraction);
    Ok(())
}

fn fit(model: &impl ModuleT, weights: &nn::VarStore, train: &Batches) -> Result<()> {
    let mut optimizer = nn::AdamW::default().build(weights, 0.0)?;
    let (start, steps) = (Instant::now(), train.len() as f64 * EPOCHS as f64);
    let (mut step, mut shown) = (0.0, 0);
    for epoch in train.epochs(EPOCHS) {
        let number = epoch.number() + 1;
        for batch in epoch {
            let (images, labels) = batch?;
            step += 1.0;
            let done = (step / steps).max(start.elapsed().div_duration_f64(TRAINING_TIME)).min(1.0);
            // It rises for the first tenth of the run, and then falls to 0.
            optimizer.set_lr(LEARNING_RATE * (done / 0.1).min((1.0 - done) / 0.9));
            let loss = model.forward_t(&images, true).cross_entropy_for_logits(&labels);
            optimizer.backward_step(&loss);

            // Only now and then, because reading the loss waits for the GPU.
            let percent = (done * 20.0) as usize * 5;
            if percent > std::mem::replace(&mut shown, percent) {
                show_progress(percent, number, f64::try_from(&loss)?, train.report().samples_per_s)?;
            }
            if done == 1.0 {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn show_progress(percent: usize, epoch: u64, loss: f64, speed: f64) -> io::Result<()> {
    let mut out = io::stdout();
    let (bar, end) = ("#".repeat(percent / 5), if out.is_terminal() && percent < 100 { '\r' } else { '\n' });
    write!(out, "[{bar:<20}] {percent:3}%  epoch {epoch:2}  loss {loss:6.3}  {speed:6.0} pictures/s{end}")?;
    out.flush()
}

/// How many pictures the model gets right, and how many there are.
fn evaluate(model: &impl ModuleT, held_out: &Batches) -> Result<(i64, i64)> {
    let (mut right, mut total) = (0, 0);
    for batch in held_out {
        let (images, labels) = batch?;
        let guesses = model.forward_t(&images, false).argmax(1, false);
        right += i64::try_from(guesses.eq_tensor(&labels).sum(Kind::Int64))?;
        total += labels.size1()?;
    }
    Ok((right, total))
}

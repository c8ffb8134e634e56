//! Evaluates a pretrained ResNet-18 on ImageNet's classes, and can list its answer for each picture.
//!
//! `benches/twins/resnet18.py` compares those answers with torchvision's.

mod pretrained;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use pinfeed::prelude::*;
use tch::nn::{self, ModuleT};
use tch::{Device, Kind};

const CLASSES: usize = 1000;

/// Evaluates a pretrained ResNet-18.
#[derive(Parser)]
struct Arguments {
    /// model.safetensors, from timm/resnet18.a1_in1k on Hugging Face
    weights: PathBuf,
    /// A folder for each of ImageNet's 1,000 classes, named by its WordNet id; some may be empty
    pictures: PathBuf,
    /// Write a CSV file with a row for each picture
    #[arg(long, value_name = "FILE")]
    answers: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Answer {
    path: String,
    label: i64,
    guess: i64,
    probability: f32,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let device = Device::cuda_if_available();

    let pictures = ImageFolder::open(&arguments.pictures)?;
    let (folder, found) = (arguments.pictures.display(), pictures.classes().len());
    // A label is its folder's place in sorted order, so one missing folder would shift all after it.
    ensure!(found == CLASSES, "{folder} has {found} class folders, and ImageNet has {CLASSES}");
    let loader = Loader::builder(pictures.with_name())
        .map(|(path, (image, label)), _| {
            (path, image.resize(256).center_crop(224).normalize::<f32>(IMAGENET), label)
        })
        .batch_size(32)
        .build(Tch::new(device))?;

    let weights = nn::VarStore::new(device);
    let model = tch::vision::resnet::resnet18(&weights.root(), CLASSES as i64);
    pretrained::load(&weights, &arguments.weights)?;

    let mut answers = Vec::new();
    for batch in &loader {
        let (paths, images, labels) = batch?;
        let scores = tch::no_grad(|| model.forward_t(&images, false));
        let (probabilities, guesses) = scores.softmax(1, Kind::Float).max_dim(1, false);
        let (labels, guesses) = (Vec::try_from(labels)?, Vec::try_from(guesses)?);
        for (row, (path, probability)) in paths.into_iter().zip(Vec::try_from(probabilities)?).enumerate() {
            answers.push(Answer { path, label: labels[row], guess: guesses[row], probability });
        }
    }

    let right = answers.iter().filter(|answer| answer.guess == answer.label).count();
    println!(
        "top-1 accuracy {:.2}% on {} pictures",
        100.0 * right as f64 / answers.len() as f64,
        answers.len()
    );
    if let Some(path) = &arguments.answers {
        write_csv(&answers, path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn write_csv(answers: &[Answer], path: &Path) -> Result<()> {
    let mut file = csv::Writer::from_path(path)?;
    answers.iter().try_for_each(|answer| file.serialize(answer))?;
    Ok(file.flush()?)
}

//! Trains a small network on CIFAR-10 with burn's `Learner`: `burn_cifar10 FOLDER [EPOCHS]`.
//!
//! The folder has class folders in `train` and `test`.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use burn::data::dataloader::DataLoader;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Linear, LinearConfig, PaddingConfig2d};
use burn::optim::AdamConfig;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::{
    ClassificationOutput, ExecutionStrategy, InferenceStep, Learner, MultiDeviceOptim, SupervisedTraining,
    TrainOutput, TrainStep,
};
use pinfeed::{CIFAR10, ImageFolder, loader};
use pinfeed_burn::{BurnLoader, Column};

type Batch = (Tensor<4>, Tensor<1, Int>);

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().context("usage: burn_cifar10 FOLDER [EPOCHS]")?;
    let epochs = arguments.next().map_or(Ok(3), |epochs| epochs.parse()).context("EPOCHS is a number")?;
    let devices = [Device::default().autodiff()];
    println!("accuracy {:.2}%", 100.0 * run(folder.as_ref(), epochs, 128, &devices)?);
    Ok(())
}

/// Trains, and gives the share of the test pictures that it then gets right.
pub fn run(folder: &Path, epochs: usize, batch_size: usize, devices: &[Device]) -> Result<f32> {
    let pictures = ImageFolder::open(folder.join("train"))?;
    let model = Network::new(pictures.classes().len(), &devices[0]);

    let train = loader(pictures)
        .map(|(image, label), ctx| {
            (image.random_crop(32, 2, ctx).random_flip(ctx).normalize::<f32>(CIFAR10), label)
        })
        .batch_size(batch_size)
        .shuffle(true);
    let test = loader(ImageFolder::open(folder.join("test"))?)
        .map(|(image, label), _| (image.normalize::<f32>(CIFAR10), label))
        .batch_size(batch_size);
    let train = BurnLoader::new(train, devices, tensors)?;
    let test = BurnLoader::new(test, &[devices[0].clone().inner()], tensors)?;

    let strategy = match devices {
        [device] => ExecutionStrategy::SingleDevice(device.clone()),
        _ => ExecutionStrategy::MultiDevice(devices.to_vec(), MultiDeviceOptim::OptimMainDevice),
    };
    let logs = tempfile::tempdir()?;
    let outcome = SupervisedTraining::new(&logs, train.clone(), test.clone())
        .metrics((AccuracyMetric::new(), LossMetric::new()))
        .with_training_strategy(strategy.into())
        .num_epochs(epochs)
        .summary()
        .launch(Learner::new(model, AdamConfig::new().init(), 2e-3));
    if let Some(error) = outcome.error {
        bail!(error);
    }
    println!("\n{}\n", train.loader().report());

    let mut right = Vec::new();
    for batch in test.iter() {
        let ClassificationOutput { output, targets, .. } = outcome.model.classify(batch?);
        right.push(output.argmax(1).squeeze_dim(1).equal(targets));
    }
    Ok(Tensor::cat(right, 0).float().mean().into_scalar())
}

fn tensors((images, labels): (Column<f32>, Column<i64>)) -> pinfeed::Result<Batch> {
    Ok((images.into_tensor()?, labels.into_tensor()?))
}

/// Three convolutions, each of which halves the picture.
#[derive(Module, Debug)]
struct Network {
    layers: Vec<Conv2d>,
    head: Linear,
}

impl Network {
    fn new(classes: usize, device: &Device) -> Self {
        let halving = |channels| {
            let padding = PaddingConfig2d::Explicit(1, 1, 1, 1);
            Conv2dConfig::new(channels, [4, 4]).with_stride([2, 2]).with_padding(padding).init(device)
        };
        let layers = [[3, 16], [16, 32], [32, 64]].map(halving).into();
        Self { layers, head: LinearConfig::new(64 * 4 * 4, classes).init(device) }
    }

    fn classify(&self, (images, targets): Batch) -> ClassificationOutput {
        let features = self.layers.iter().fold(images, |features, layer| relu(layer.forward(features)));
        let output = self.head.forward(features.flatten::<2>(1, 3));
        let loss =
            CrossEntropyLossConfig::new().init(&output.device()).forward(output.clone(), targets.clone());
        ClassificationOutput { loss, output, targets }
    }
}

impl TrainStep for Network {
    type Input = Batch;
    type Output = ClassificationOutput;

    fn step(&self, batch: Batch) -> TrainOutput<ClassificationOutput> {
        let output = self.classify(batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

impl InferenceStep for Network {
    type Input = Batch;
    type Output = ClassificationOutput;

    fn step(&self, batch: Batch) -> ClassificationOutput {
        self.classify(batch)
    }
}

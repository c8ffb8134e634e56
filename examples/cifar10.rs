//! Trains ResNet-9 on CIFAR-10, with random crops and flips, and prints its accuracy on the test set.
//!
//! `benches/twins/cifar10.py` is the same program in PyTorch. Change the two together.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use pinfeed::Cifar;
use pinfeed::prelude::*;
use tch::nn::{self, ModuleT, OptimizerConfig};
use tch::{Device, Kind, Tensor};

const CLASSES: usize = 10;

// The loss is a batch's sum, whose gradients do not vanish in f16. So these two are for each sample.
const PEAK_LEARNING_RATE: f64 = 8e-4;
const WEIGHT_DECAY: f64 = 5e-4;

/// The part of the run in which the learning rate rises. It then falls to 0.
const WARM_UP: f64 = 0.25;

/// Trains ResNet-9 on CIFAR-10.
#[derive(Parser)]
struct Arguments {
    /// cifar-10-batches-bin, cifar-10-batches-py, or a folder with class folders in `train` and `test`
    data: PathBuf,
    /// Passes over the training set
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u64).range(1..))]
    epochs: u64,
    /// Decides the first weights, the order and the augmentation
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Pictures in a step
    #[arg(long, default_value_t = 500)]
    batch_size: usize,
    /// Channels of the first layer; 16 suits a CPU
    #[arg(long, default_value_t = 64, value_parser = value_parser!(i64).range(1..=1024))]
    width: i64,
}

type Pictures = Box<dyn Dataset<Item = (Image, i64)>>;
type Batches = Loader<(ImageTensor<f32>, i64), Tch>;

fn main() -> Result<()> {
    let Arguments { data, epochs, seed, batch_size, width } = Arguments::parse();
    let start = Instant::now();
    let device = Device::cuda_if_available();
    let (train, test) =
        if data.join("train").is_dir() { open_folders(&data)? } else { open_download(&data)? };
    println!("training on {} pictures, on {device:?}", train.len());

    let train = Loader::builder(train)
        .map(|(image, label), ctx| {
            let image = image.random_crop(32, 4, ctx).random_flip(ctx);
            (image.normalize::<f32>(CIFAR10).channels_last(), label)
        })
        .batch_size(batch_size)
        .shuffle(true)
        .seed(seed)
        .build(Tch::new(device))?;
    let test = Loader::builder(test)
        .map(|(image, label), _| (image.normalize::<f32>(CIFAR10).channels_last(), label))
        .batch_size(batch_size)
        .build(Tch::new(device))?;

    tch::manual_seed(seed as i64);
    let weights = nn::VarStore::new(device);
    let model = resnet9(&weights.root(), width);
    let sgd = nn::Sgd { momentum: 0.9, nesterov: true, wd: WEIGHT_DECAY * batch_size as f64, dampening: 0.0 };
    fit(&model, sgd.build(&weights, 0.0)?, &train, epochs)?;
    let accuracy = tch::no_grad(|| accuracy(&model, &test))?;

    println!("\n{}\n", train.report());
    println!("accuracy {:.2}% in {:.2} s", 100.0 * accuracy, start.elapsed().as_secs_f64());
    Ok(())
}

fn open_folders(root: &Path) -> Result<(Pictures, Pictures)> {
    let (train, test) = (ImageFolder::open(root.join("train"))?, ImageFolder::open(root.join("test"))?);
    ensure!(
        train.classes() == test.classes() && train.classes().len() <= CLASSES,
        "{}: `train` and `test` must have the same classes, and at most {CLASSES}",
        root.display()
    );
    Ok((Box::new(train), Box::new(test)))
}

fn open_download(root: &Path) -> Result<(Pictures, Pictures)> {
    let (train, test) = (Cifar::train(root)?, Cifar::test(root)?);
    ensure!(train.class_count() == CLASSES, "{}: it is not CIFAR-{CLASSES}", root.display());
    Ok((Box::new(train.into_images()?), Box::new(test.into_images()?)))
}

fn fit(model: &impl ModuleT, mut optimizer: nn::Optimizer, train: &Batches, epochs: u64) -> Result<()> {
    let (mut step, steps) = (0.0, train.len() as f64 * epochs as f64);
    for epoch in train.epochs(epochs) {
        let number = epoch.number() + 1;
        // It stays on the device, because reading a loss waits for the GPU.
        let (mut total, mut count) = (Tensor::from(0.0), 0.0);
        for batch in epoch {
            let (images, labels) = batch?;
            let done = (step + 0.5) / steps;
            optimizer.set_lr(PEAK_LEARNING_RATE * (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP)));
            let size = labels.size1()? as f64;
            let loss = tch::autocast(true, || model.forward_t(&images, true))
                .cross_entropy_for_logits(&labels)
                * size;
            optimizer.backward_step(&loss);
            (total, count, step) = (loss.detach() + total, count + size, step + 1.0);
        }
        println!("epoch {number}: loss {:.4}", f64::try_from(total)? / count);
    }
    Ok(())
}

fn accuracy(model: &impl ModuleT, test: &Batches) -> Result<f64> {
    let mut right = Vec::new();
    for batch in test {
        let (images, labels) = batch?;
        let scores = tch::autocast(true, || model.forward_t(&images, false));
        right.push(scores.argmax(1, false).eq_tensor(&labels));
    }
    Ok(Tensor::cat(&right, 0).mean(Kind::Double).try_into()?)
}

fn resnet9(weights: &nn::Path, width: i64) -> impl ModuleT + use<> {
    let halve = |features: &Tensor| features.max_pool2d_default(2);
    let head = nn::LinearConfig { ws_init: as_in_pytorch(8 * width), bias: false, bs_init: None };
    nn::seq_t()
        .add(layer(weights / "stem", 3, width))
        .add(layer(weights / "layer1", width, 2 * width))
        .add_fn(halve)
        .add(residual(weights / "residual1", 2 * width))
        .add(layer(weights / "layer2", 2 * width, 4 * width))
        .add_fn(halve)
        .add(layer(weights / "layer3", 4 * width, 8 * width))
        .add_fn(halve)
        .add(residual(weights / "residual3", 8 * width))
        .add_fn(|features| features.amax([2, 3].as_slice(), false))
        .add(nn::linear(weights / "head", 8 * width, CLASSES as i64, head))
        .add_fn(|scores| scores * 0.125)
}

fn residual(weights: nn::Path, channels: i64) -> impl ModuleT + use<> {
    let [first, second] = [0, 1].map(|number| layer(&weights / number, channels, channels));
    nn::func_t(move |features, train| features + features.apply_t(&first, train).apply_t(&second, train))
}

fn layer(weights: nn::Path, inputs: i64, outputs: i64) -> nn::SequentialT {
    let ws_init = as_in_pytorch(9 * inputs);
    let convolution = nn::ConvConfig { padding: 1, bias: false, ws_init, ..Default::default() };
    let norm = nn::BatchNormConfig { ws_init: nn::Init::Const(1.0), ..Default::default() };
    nn::seq_t()
        .add(nn::conv2d(&weights / "convolution", inputs, outputs, 3, convolution))
        .add(nn::batch_norm2d(&weights / "norm", outputs, norm))
        .add_fn(Tensor::relu)
}

/// By default, tch draws weights 2.4 times as large as PyTorch does, and a batch norm's at random.
fn as_in_pytorch(fan_in: i64) -> nn::Init {
    let bound = (fan_in as f64).sqrt().recip();
    nn::Init::Uniform { lo: -bound, up: bound }
}

//! Trains a small network on CIFAR-10 with candle: `candle_cifar10 FOLDER [EPOCHS]`.
//!
//! The folder has class folders in `train` and `test`.

use std::path::Path;

use anyhow::{Context as _, Result};
use candle_core::{D, DType, Device, Module, Tensor};
use candle_nn::{AdamW, Conv2dConfig, Optimizer, VarBuilder, VarMap, conv2d, linear, loss};
use pinfeed::prelude::*;
use pinfeed_candle::Candle;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().context("usage: candle_cifar10 FOLDER [EPOCHS]")?;
    let epochs = arguments.next().map_or(Ok(3), |epochs| epochs.parse()).context("EPOCHS is a number")?;
    println!("accuracy {:.2}%", 100.0 * run(folder.as_ref(), epochs, 128)?);
    Ok(())
}

/// Trains, and gives the share of the test pictures that it then gets right.
pub fn run(folder: &Path, epochs: u64, batch_size: usize) -> Result<f32> {
    let device = Device::cuda_if_available(0)?;
    let pictures = ImageFolder::open(folder.join("train"))?;
    let weights = VarMap::new();
    let model = network(pictures.classes().len(), VarBuilder::from_varmap(&weights, DType::F32, &device))?;

    let train = Loader::builder(pictures)
        .map(|(image, label), ctx| {
            (image.random_crop(32, 2, ctx).random_flip(ctx).normalize::<f32>(CIFAR10), label)
        })
        .batch_size(batch_size)
        .shuffle(true)
        .build(Candle::new(&device))?;
    let mut optimizer = AdamW::new_lr(weights.all_vars(), 2e-3)?;
    for epoch in train.epochs(epochs) {
        let (number, mut losses) = (epoch.number() + 1, Vec::new());
        for batch in epoch {
            let (images, labels) = batch?;
            let loss = loss::cross_entropy(&model.forward(&images)?, &labels)?;
            optimizer.backward_step(&loss)?;
            losses.push(loss.detach());
        }
        println!("epoch {number}: loss {:.4}", Tensor::stack(&losses, 0)?.mean_all()?.to_scalar::<f32>()?);
    }
    println!("\n{}\n", train.report());

    let test = Loader::builder(ImageFolder::open(folder.join("test"))?)
        .map(|(image, label), _| (image.normalize::<f32>(CIFAR10), label))
        .batch_size(batch_size)
        .build(Candle::new(&device))?;
    let mut right = Vec::new();
    for batch in &test {
        let (images, labels) = batch?;
        right.push(model.forward(&images)?.argmax(D::Minus1)?.to_dtype(DType::I64)?.eq(&labels)?);
    }
    Ok(Tensor::cat(&right, 0)?.to_dtype(DType::F32)?.mean_all()?.to_scalar()?)
}

/// Three convolutions, each of which halves the picture.
fn network(classes: usize, weights: VarBuilder) -> Result<impl Module> {
    let halving = Conv2dConfig { stride: 2, padding: 1, ..Default::default() };
    let mut layers = candle_nn::seq();
    for (inputs, outputs) in [(3, 16), (16, 32), (32, 64)] {
        layers = layers.add(conv2d(inputs, outputs, 4, halving, weights.pp(outputs))?).add_fn(Tensor::relu);
    }
    Ok(layers.add_fn(|features| features.flatten_from(1)).add(linear(
        64 * 4 * 4,
        classes,
        weights.pp("head"),
    )?))
}

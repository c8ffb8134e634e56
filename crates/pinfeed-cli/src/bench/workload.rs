//! The workloads. They are those that the benchmarks give to other loaders.

use anyhow::{Result, bail};
use clap::ValueEnum;
use pinfeed::{
    Dataset, IMAGENET, Image, Interpolation, IntoImages, Loader, LoaderBuilder, Mix, Order, Tokens,
};
use serde::Serialize;

use super::{Bench, Measurement, Trial};
use crate::batches::Transform;
use crate::source::Source;

const CLASSES: usize = 1000;
const WINDOW: usize = 1024;
const WINDOWS_AN_EPOCH: usize = 131_072;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Workload {
    /// Shuffle, decode, a random resized crop to 224, flip, normalise: f32 NCHW
    Train,
    /// The same without the normalisation: u8 NCHW
    TrainU8,
    /// As train, with TrivialAugmentWide, erasing of a tenth of the pictures, and MixUp
    Recipe,
    /// Decode, resize to 256, keep the central 224, normalise: f32 NCHW
    Eval,
    /// Shuffle, pad by 4, a random crop to 32, flip, normalise: f32 NCHW
    Cifar,
    /// Windows of 1,024 tokens at random offsets, 131,072 an epoch: i64
    Tokens,
}

impl Workload {
    pub fn batch_size(self) -> usize {
        if self == Self::Cifar { 256 } else { 64 }
    }

    pub(super) fn measure(self, bench: &Bench, trial: Trial) -> Result<Measurement> {
        match self {
            Self::Train | Self::TrainU8 | Self::Eval => self.photographs(bench, trial),
            Self::Recipe => recipe(bench, trial),
            Self::Cifar => cifar(bench, trial),
            Self::Tokens => tokens(bench, trial),
        }
    }

    fn photographs(self, bench: &Bench, trial: Trial) -> Result<Measurement> {
        let pictures = bench.source.open_picture_files(&bench.data)?;
        let transform = if self == Self::Eval { Transform::Eval } else { Transform::Train };
        let samples = pictures.len();
        let builder: LoaderBuilder<(Image, i64)> = Loader::builder(pictures).shuffle(self != Self::Eval);
        if self == Self::TrainU8 {
            let builder = builder.map(move |(image, label), ctx| (transform.apply(image, ctx), label));
            return bench.time(builder, samples, trial);
        }
        let builder = builder
            .map(move |(image, label), ctx| (transform.apply(image, ctx).normalize::<f32>(IMAGENET), label));
        bench.time(builder, samples, trial)
    }
}

fn recipe(bench: &Bench, trial: Trial) -> Result<Measurement> {
    let pictures = bench.source.open_picture_files(&bench.data)?;
    let samples = pictures.len();
    let builder = Loader::builder(pictures).shuffle(true).map(|(image, label), ctx| {
        let image = Transform::Train.apply(image, ctx).with_interpolation(Interpolation::Bilinear);
        let image = image.trivial_augment_wide(ctx).normalize::<f32>(IMAGENET).random_erasing(0.1, ctx);
        (image, label.rem_euclid(CLASSES as i64))
    });
    bench.time(builder.mixup(0.2, CLASSES), samples, trial)
}

fn cifar(bench: &Bench, trial: Trial) -> Result<Measurement> {
    let Source::Arrays(arrays) = bench.source.open(&bench.data)? else {
        bail!("{}: the cifar workload takes an array file of N x 32 x 32 x 3 u8", bench.data.display());
    };
    let images = arrays.pixels()?.into_images()?;
    let samples = images.len();
    let builder = Loader::builder(images).shuffle(true).map(|image, ctx| {
        let image = image.random_crop(32, 4, ctx).random_flip(ctx);
        (image.normalize::<f32>(IMAGENET), (ctx.index() % 10) as i64)
    });
    bench.time(builder, samples, trial)
}

fn tokens(bench: &Bench, trial: Trial) -> Result<Measurement> {
    let tokens = Tokens::raw::<u16>(&[&bench.data])?;
    if tokens.count() < WINDOW as u64 {
        bail!("{}: it has {} tokens, and a window takes {WINDOW}", bench.data.display(), tokens.count());
    }
    let builder = Loader::builder(tokens.windows(WINDOW, 1)?).order(Order::random(WINDOWS_AN_EPOCH));
    bench.time(builder, WINDOWS_AN_EPOCH, trial)
}

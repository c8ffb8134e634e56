//! The loader of each workload.

use anyhow::{Result, bail};
use pinfeed::{
    Dataset, IMAGENET, Image, Interpolation, IntoImages, Loader, LoaderBuilder, Mix, OnHost, Order, Padded,
    Ragged, Tokens,
};

use super::workload::Workload;
use super::{Bench, Measurement, Trial};
use crate::batches::Transform;
use crate::source::Source;

const CLASSES: usize = 1000;
const WINDOW: usize = 1024;
const WINDOWS_AN_EPOCH: usize = 131_072;

impl Workload {
    pub(super) fn measure(self, bench: &Bench, trial: Trial) -> Result<Measurement> {
        match self {
            Self::Train | Self::TrainU8 | Self::Eval => self.photographs(bench, trial),
            Self::Recipe => recipe(bench, trial),
            Self::Cifar => cifar(bench, trial),
            Self::Tokens => tokens(bench, trial),
            Self::Text => text(bench, trial),
            Self::Detection | Self::Instances => objects(bench, self == Self::Instances, trial),
        }
    }

    fn photographs(self, bench: &Bench, trial: Trial) -> Result<Measurement> {
        let pictures = bench.source.open_picture_files(&bench.data)?;
        let transform = if self == Self::Eval { Transform::Eval } else { Transform::Train };
        let samples = pictures.len();
        let builder: LoaderBuilder<(Image, i64)> = match bench.blocks_at_once {
            Some(count) => {
                Loader::builder(pictures.clone()).order(Order::by_blocks(pictures.blocks(), count))
            }
            None => Loader::builder(pictures).shuffle(self != Self::Eval),
        };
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

fn objects(bench: &Bench, has_masks: bool, trial: Trial) -> Result<Measurement> {
    const STRIDE: usize = 32;
    let coco = bench.source.open_coco(&bench.data)?;
    let (samples, order) = (coco.len(), Order::aspect_ratio_buckets(coco.sizes(), 100));
    let builder = Loader::builder(coco).order(order).try_map(move |(image, objects), ctx| {
        let (image, objects) = (image.resize_with_max(800, 1333).random_flip(ctx), objects.without_crowds());
        let targets = if has_masks { objects.only_masked() } else { objects }.follow(&image)?;
        let masks =
            if has_masks { vec![Ragged(targets.masks()?.to_multiple_of(STRIDE))] } else { Vec::new() };
        let image = Padded::new(image.normalize::<f32>(IMAGENET), 0.0).to_multiple_of(STRIDE);
        Ok((image, Ragged(targets.boxes()), Ragged(targets.labels()), masks))
    });
    bench.time(builder, samples, trial)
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

fn text(bench: &Bench, trial: Trial) -> Result<Measurement> {
    let builder = bench.text.builder(&bench.data, &bench.source, true)?;
    let builder = bench.with_trial(builder.map(|row, _| (OnHost(row.tokens().len()), row)), trial);
    let figures = bench.device.run_lanes(builder, bench.stopwatch())?;
    let epoch_size = figures.samples / u64::from(bench.epochs.get());
    Ok(bench.measurement(figures, epoch_size as usize, trial))
}

//! Making batches from data of CIFAR-10's shape that stays on the device. A step is one batch, and no model.

use std::iter;

use anyhow::{Context, Result, bail, ensure};
use pinfeed::prelude::*;
use pinfeed::{LoaderBuilder, Row, from_tensor};
use tch::{Device, Kind, Tensor};

use crate::indexing::{Indexing, PADDING, SIDE};
use crate::job::{Feed, Job};
use crate::timing;

const PICTURES: i64 = 50_000;
const CLASSES: i64 = 10;

pub fn compare(job: &Job) -> Result<()> {
    tch::manual_seed(0);
    let device = job.device();
    let pixels = Tensor::f_randint(256, [PICTURES, SIDE, SIDE, 3], (Kind::Uint8, Device::Cpu))?;
    let labels = Tensor::f_randint(CLASSES, [PICTURES], (Kind::Int64, Device::Cpu))?;
    let indexing = Indexing::new(&pixels, &labels, device);
    let loader = |feed, workers| -> Result<_> {
        let builder = builder(&pixels, &labels)?.batch_size(job.batch_size).num_workers(workers);
        Ok(builder.resident(feed == Feed::Loader).build(Tch::new(device))?)
    };

    // The speed of wrong batches would mean nothing.
    let first_batch = |feed| -> Result<_> { Ok(loader(feed, 1)?.iter().next().context("no batch came")??) };
    let (resident, copied) = (first_batch(Feed::Loader)?, first_batch(Feed::NotResident)?);
    ensure!(resident == copied, "the first resident batch differs from the one that is made on the host");

    for run in &job.runs {
        match run.feed {
            Feed::Ceiling => {
                let mut batches = iter::repeat_with(|| indexing.epoch(job.batch_size as i64)).flatten();
                let step = || batches.next().map(drop).context("indexing ran out of epochs");
                run.answer(timing::time(device, run.seconds, step)?, None)?;
            }
            Feed::Loader | Feed::NotResident => {
                let loader = loader(run.feed, run.workers)?;
                let mut batches = loader.epochs(u64::MAX).flatten();
                let step = || Ok(batches.next().context("the loader ran out of epochs")?.map(drop)?);
                run.answer(timing::time(device, run.seconds, step)?, Some(loader.report()))?;
            }
            other => bail!("resident data has no feed {other:?}"),
        }
    }
    Ok(())
}

/// The work of [`Indexing::epoch`], for pinfeed.
pub fn builder(pixels: &Tensor, labels: &Tensor) -> Result<LoaderBuilder<(ImageTensor<f16>, Row<i64>)>> {
    let images = from_tensor(pixels)?.typed::<u8>()?.into_images()?;
    let builder =
        Loader::builder(images.zip(from_tensor(labels)?.typed::<i64>()?)?).map(|(image, label), ctx| {
            let image = image.random_crop(SIDE as usize, PADDING as usize, ctx).random_flip(ctx);
            (image.normalize::<f16>(CIFAR10).channels_last(), label)
        });
    Ok(builder.shuffle(true).drop_last(true).seed(0))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::indexing::{MEAN, STD};

    /// Two pictures, each many times, so that every crop and flip is drawn by both.
    #[test]
    fn indexing_makes_the_pictures_that_pinfeed_makes() -> Result<()> {
        tch::manual_seed(0);
        let labels = Tensor::arange(6000, (Kind::Int64, Device::Cpu)).remainder(2);
        let pictures = Tensor::randint(256, [2, SIDE, SIDE, 3], (Kind::Uint8, Device::Cpu));
        let pixels = pictures.index_select(0, &labels);

        // Back to levels, as the two round differently.
        let [mean, std] = [MEAN, STD].map(|levels| Tensor::from_slice(&levels).view([3, 1, 1]));
        let samples = |(images, labels): (Tensor, Tensor)| {
            assert_eq!((images.kind(), images.stride()), (Kind::Half, vec![3072, 1, 96, 3]));
            let levels = ((images * &std + &mean) * 255.0).round().to_kind(Kind::Uint8).flatten(1, 3);
            Vec::<Vec<u8>>::try_from(levels).unwrap().into_iter().zip(Vec::<i64>::try_from(labels).unwrap())
        };
        let builder = builder(&pixels, &labels)?;
        let loader = builder.batch_size(100).build(Tch::new(Device::Cpu))?;
        let ours: HashSet<_> = loader.iter().map(Result::unwrap).flat_map(samples).collect();
        let theirs = Indexing::new(&pixels, &labels, Device::Cpu).epoch(100).flat_map(samples).collect();
        assert_eq!(ours.len(), 2 * 9 * 9 * 2);
        assert!(ours == theirs);
        Ok(())
    }
}

//! Training on a batch that stays on the device, and on pinfeed's batches.

use anyhow::{Context, Result, bail, ensure};
use pinfeed::prelude::*;
use pinfeed::{ImageFiles, ImageTensor};
use tch::nn::{self, OptimizerConfig};
use tch::{Cuda, Device, Kind, Tensor};

use crate::job::{Feed, Job, SIDE};
use crate::networks::{CLASSES, Network};
use crate::{photographs, timing};

/// Low, so that the weights stay ordinary: a GPU's clock depends on the numbers that it multiplies.
const LEARNING_RATE: f64 = 0.001;

pub fn train(job: &Job, network: fn(&nn::Path) -> Network) -> Result<()> {
    let device = job.device();
    let mut trainer = Trainer::new(device, network)?;
    // One of pinfeed's own batches, so that the ceiling has its type, its layout and its kind of values.
    let resident = loader(job, Feed::Loader, 1)?.iter().next().context("the loader gave no batch")??;

    for run in &job.runs {
        let (timing, report) = match run.feed {
            Feed::Ceiling => (timing::time(device, run.seconds, || trainer.step(&resident))?, None),
            Feed::Loader | Feed::NoIndex => {
                let loader = loader(job, run.feed, run.workers)?;
                let mut batches = loader.epochs(u64::MAX).flatten();
                let step = || trainer.step(&batches.next().context("the loader ran out of epochs")??);
                (timing::time(device, run.seconds, step)?, Some(loader.report()))
            }
            other => bail!("training has no feed {other:?}"),
        };
        ensure!(f64::try_from(&trainer.loss)?.is_finite(), "the loss is no longer a number");
        run.answer(timing, report)?;
    }
    Ok(())
}

fn loader(job: &Job, feed: Feed, workers: usize) -> Result<Loader<(ImageTensor<f16>, i64), Tch>> {
    let files = ImageFiles::open(photographs::FOLDER)?;
    // A few are taken twice, so that every batch is whole.
    let whole_batches = (0..files.len()).cycle().take(files.len().next_multiple_of(job.batch_size));
    let builder = Loader::builder(files.subset(whole_batches)?.with_index())
        .map(|(index, image), ctx| {
            let image = image.random_resized_crop(SIDE, ctx).random_flip(ctx);
            (image.normalize::<f16>(IMAGENET).channels_last(), index % CLASSES)
        })
        .batch_size(job.batch_size)
        .shuffle(true)
        .num_workers(workers);
    // Either way the index learns nothing more, so the speed does not drift while it is timed.
    let builder =
        if feed == Feed::NoIndex { builder.index_budget(0) } else { builder.index_file(photographs::INDEX) };
    Ok(builder.build(Tch::new(job.device()))?)
}

/// SGD with momentum, channels last, in mixed f16 on a GPU and in f32 on the CPU.
struct Trainer {
    network: Network,
    optimizer: nn::Optimizer,
    /// Of the latest step. Reading it waits for the device.
    loss: Tensor,
}

impl Trainer {
    fn new(device: Device, network: fn(&nn::Path) -> Network) -> Result<Self> {
        tch::manual_seed(0);
        Cuda::cudnn_set_benchmark(true);
        let weights = nn::VarStore::new(device);
        let network = network(&weights.root());
        for mut kernel in weights.trainable_variables().into_iter().filter(|weight| weight.dim() == 4) {
            let channels_last = kernel.detach().permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]);
            kernel.set_data(&channels_last);
        }
        let optimizer = nn::Sgd { momentum: 0.9, ..Default::default() }.build(&weights, LEARNING_RATE)?;
        Ok(Self { network, optimizer, loss: Tensor::new() })
    }

    fn step(&mut self, (images, labels): &(Tensor, Tensor)) -> Result<()> {
        let on_gpu = images.device().is_cuda();
        let images = images.f_to_kind(if on_gpu { Kind::Half } else { Kind::Float })?;
        let scores = tch::autocast(on_gpu, || self.network.forward_t(&images, true));
        self.loss = scores.cross_entropy_for_logits(labels);
        self.optimizer.backward_step(&self.loss);
        Ok(())
    }
}

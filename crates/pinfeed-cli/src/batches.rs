//! The options that `export` and `preview` share, and the loader that they describe.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use pinfeed::{
    Coco, Context, Dataset, Image, Launch, Loader, LoaderBuilder, OnHost, Order, Padded, State, Targets,
};
use pinfeed_core::internal::ending_with;

use crate::cache::CacheOptions;
use crate::device::DeviceOption;
use crate::outlines::outlined;
use crate::run::{Fields, Run, Sink};
use crate::source::{ArrayRows, Pictures, SourceOptions};
use crate::text::{TextExport, TextOptions};
use crate::{Usage, state_file};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Transform {
    /// The whole picture
    None,
    /// Resize to 256, and keep the central 224 square
    Eval,
    /// A random resized crop to 224, and a random flip
    Train,
}

impl Transform {
    #[inline]
    pub fn apply(self, image: Image, ctx: &mut Context) -> Image {
        match self {
            Self::None => image,
            Self::Eval => image.resize(256).center_crop(224),
            Self::Train => image.random_resized_crop(224, ctx).random_flip(ctx),
        }
    }
}

#[derive(Args)]
pub struct BatchOptions {
    /// What is done to each picture [default: none; train for preview]
    #[arg(long, ignore_case = true)]
    pub transform: Option<Transform>,
    /// Turn each picture as its EXIF orientation says
    #[arg(long)]
    upright: bool,
    /// Shuffle, and draw the augmentations, with this seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Shuffle whole shards or row groups, and then the samples of this many among each other
    #[arg(long, value_name = "N", requires = "shuffle")]
    blocks_at_once: Option<usize>,
    /// Run the epochs from 0 to this one, and write the last
    #[arg(long, value_name = "E", default_value_t = 0)]
    epoch: u32,
    /// The samples in a batch, on each rank [default: 1; 32 for preview]
    #[arg(long, value_name = "B")]
    pub batch_size: Option<NonZero<usize>>,
    /// Stop after this many batches [default: all; 1 for preview]
    #[arg(long, value_name = "K")]
    pub batches: Option<usize>,
    /// Leave out the last step if it is not full
    #[arg(long)]
    drop_last: bool,
    /// Worker threads, which never change the batches [default: one a core]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
    #[command(flatten)]
    device: DeviceOption,
    /// Load this rank's share, from 0 [default: the rank from torchrun, mpirun or srun]
    #[arg(long, value_name = "R", requires = "world", help_heading = "Ranks and resuming")]
    rank: Option<usize>,
    /// The number of ranks
    #[arg(long, value_name = "W", requires = "rank", help_heading = "Ranks and resuming")]
    world: Option<NonZero<usize>>,
    /// Let some ranks take one step fewer, or with text each stop when its lanes end
    #[arg(long, help_heading = "Ranks and resuming")]
    uneven: bool,
    /// After each batch, save where the run is
    #[arg(long, value_name = "FILE", help_heading = "Ranks and resuming")]
    save_state: Option<PathBuf>,
    /// Go on from a saved state, with any number of ranks and workers; with text, give every rank's
    #[arg(long, value_name = "FILE", help_heading = "Ranks and resuming")]
    pub resume: Vec<PathBuf>,
    #[command(flatten)]
    cache: CacheOptions,
}

impl BatchOptions {
    /// The launcher whose rank this process takes, unless `--rank` is given.
    pub fn launch(&self) -> Result<Option<Launch>> {
        let launch = self.rank.is_none().then(Launch::from_env).transpose()?;
        Ok(launch.filter(|launch| launch.launcher().is_some()))
    }

    /// Gives `sink` the fields `image` and `label`.
    pub fn load_pictures(&self, pictures: Pictures, sink: &mut dyn Sink) -> Result<()> {
        let (transform, upright) = (self.transform.unwrap_or(Transform::None), self.upright);
        let builder = self.ordered(pictures).map(move |(image, label), ctx| {
            (transform.apply(if upright { image.upright() } else { image }, ctx), label)
        });
        self.load(self.cache.apply(builder), sink)
    }

    /// Gives `sink` the fields `image`, `boxes` and `labels`, each padded to the largest of its batch.
    pub fn load_objects(&self, coco: Coco, sink: &mut dyn Sink) -> Result<()> {
        let builder = self.with_targets(coco).map(|(image, targets), _| {
            (Padded::new(image, 0), Padded::new(targets.boxes(), 0.0), Padded::new(targets.labels(), -1))
        });
        self.load(self.cache.apply(builder), sink)
    }

    /// Gives `sink` the pictures with their boxes drawn on them.
    pub fn load_outlined(&self, coco: Coco, sink: &mut dyn Sink) -> Result<()> {
        let builder = self.with_targets(coco).map(|(image, targets), _| (outlined(image, &targets), 0_i64));
        self.load(self.cache.apply(builder), sink)
    }

    fn with_targets(&self, coco: Coco) -> LoaderBuilder<(Image, Targets)> {
        let (transform, upright) = (self.transform.unwrap_or(Transform::None), self.upright);
        self.ordered(coco).try_map(move |(image, objects), ctx| {
            let image = transform.apply(if upright { image.upright() } else { image }, ctx);
            let targets = objects.without_crowds().follow(&image)?;
            Ok((image, targets))
        })
    }

    /// Gives `sink` a field for each array.
    pub fn load_rows(&self, rows: Arc<ArrayRows>, sink: &mut dyn Sink) -> Result<()> {
        if self.upright || self.transform.is_some_and(|transform| transform != Transform::None) {
            bail!(Usage("--transform and --upright are for pictures; arrays are written as they are".into()));
        }
        self.load(self.ordered(rows), sink)
    }

    /// Gives `sink` the field `tokens`.
    pub fn load_text(
        &self,
        text: &TextOptions,
        path: &Path,
        source: &SourceOptions,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        if self.upright || self.transform.is_some() || self.blocks_at_once.is_some() {
            bail!(Usage("--transform, --upright and --blocks-at-once have no meaning for text".into()));
        }
        let ((rank, world), batch_size) = (self.rank_and_world()?, self.batch_size.map_or(1, NonZero::get));
        if world > 1 && !self.uneven && self.batches.is_none() {
            let cause = "the lanes of several ranks end at different steps; give --uneven to let each stop by itself, \
                         or --batches to have all take the same steps";
            bail!(Usage(cause.into()));
        }
        let mut builder = text
            .builder(path, source, self.shuffle.is_some())?
            .map(|row, ctx| (OnHost(ctx.index()), row))
            .batch_size(batch_size)
            .drop_last(self.drop_last)
            .shard(rank, world)
            .allow_uneven(self.uneven)
            .resume_from(self.resume.iter().map(|path| state_file::read(path)).collect::<Result<Vec<_>>>()?);
        if world > 1 {
            // The loop counts the steps.
            builder = builder.steps(u64::MAX);
        }
        builder = self.shuffle.into_iter().fold(builder, LoaderBuilder::seed);
        builder = self.workers.into_iter().fold(builder, LoaderBuilder::num_workers);
        let (full_step, save_state) = (batch_size.saturating_mul(world) as u64, self.save_state.as_deref());
        let export =
            TextExport { epoch: self.epoch.into(), batches: self.batches, full_step, save_state, sink };
        self.device.run_lanes(builder, export).map_err(|error| self.naming_state(error))
    }

    fn ordered<D: Dataset>(&self, dataset: D) -> LoaderBuilder<D::Item> {
        let by_blocks = self.blocks_at_once.map(|count| Order::by_blocks(dataset.blocks(), count));
        match by_blocks {
            Some(order) => Loader::builder(dataset).order(order),
            None => Loader::builder(dataset).shuffle(self.shuffle.is_some()),
        }
    }

    fn load<S: Fields>(&self, builder: LoaderBuilder<S>, sink: &mut dyn Sink) -> Result<()> {
        let (rank, world) = self.rank_and_world()?;
        let mut builder = ending_with(builder, self.epoch.into())
            .map(|sample, ctx| (OnHost(ctx.index()), sample))
            .batch_size(self.batch_size.map_or(1, NonZero::get))
            .drop_last(self.drop_last)
            .shard(rank, world)
            .allow_uneven(self.uneven);
        if let Some(seed) = self.shuffle {
            builder = builder.seed(seed);
        }
        if let Some(workers) = self.workers {
            builder = builder.num_workers(workers);
        }
        match &self.resume[..] {
            [] => {}
            [path] => builder = builder.resume(state_file::read::<State>(path)?),
            _ => {
                bail!(Usage("only text takes several --resume; here any one rank's state serves all".into()))
            }
        }
        let save_state = self.save_state.as_deref();
        let run = Run { last_epoch: self.epoch.into(), batches: self.batches, save_state, sink };
        self.device.run(builder, run).map_err(|error| self.with_advice(error))
    }

    fn rank_and_world(&self) -> Result<(usize, usize)> {
        if let (Some(rank), Some(world)) = (self.rank, self.world) {
            if rank >= world.get() {
                bail!(Usage(format!("--rank {rank} is not in a --world of {world}; ranks count from 0")));
            }
            return Ok((rank, world.get()));
        }
        let Some(launch) = self.launch()? else { return Ok((0, 1)) };
        let real = |path: &PathBuf| fs::canonicalize(path).ok();
        let saved = self.save_state.as_ref().and_then(real);
        if launch.world() > 1 && saved.is_some() && self.resume.iter().any(|path| real(path) == saved) {
            let cause = "under a launcher, --save-state and --resume must be different files, \
                         or a rank that starts late would skip what the others have done";
            bail!(Usage(cause.into()));
        }
        Ok((launch.rank(), launch.world()))
    }

    fn with_advice(&self, error: anyhow::Error) -> anyhow::Error {
        use pinfeed::ErrorKind::{Mismatch, Sample};
        match error.downcast_ref().map(pinfeed::Error::kind) {
            Some(Sample) => anyhow!("{error}; `pinfeed check` lists all bad samples"),
            Some(Mismatch) => anyhow!("{error}; use --transform eval or train, or --batch-size 1"),
            _ => self.naming_state(error),
        }
    }

    fn naming_state(&self, error: anyhow::Error) -> anyhow::Error {
        if error.downcast_ref().map(pinfeed::Error::kind) != Some(pinfeed::ErrorKind::State)
            || self.resume.is_empty()
        {
            return in_terms_of_flags(error);
        }
        error.context(Vec::from_iter(self.resume.iter().map(|path| path.display().to_string())).join(", "))
    }
}

/// The library's advice names the builder's methods, and the user of this program has flags.
fn in_terms_of_flags(error: anyhow::Error) -> anyhow::Error {
    const FLAGS: [(&str, &str); 4] = [
        ("`lanes`", "--lanes"),
        ("`drop_last(true)`", "--drop-last"),
        ("`drop_last`", "--drop-last"),
        ("`allow_uneven(true)`", "--uneven"),
    ];
    if !error.is::<pinfeed::Error>() {
        return error;
    }
    anyhow!(FLAGS.iter().fold(error.to_string(), |text, (method, flag)| text.replace(method, flag)))
}

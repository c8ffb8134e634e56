//! `pinfeed bench`: how fast a workload loads, and what limits it.

mod loaders;
mod measure;
mod os;
mod timeline;
mod workload;

use std::iter::successors;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use pinfeed::{LoaderBuilder, Sample};
use serde::Serialize;

use self::measure::{Figures, Stopwatch};
use self::workload::Workload;
use crate::cache::CacheOptions;
use crate::device::DeviceOption;
use crate::output::{Output, refuse_overwriting};
use crate::source::SourceOptions;
use crate::text::TextOptions;
use crate::{Usage, terminal};

#[derive(Args)]
pub struct Bench {
    /// What is loaded, and how
    #[arg(long, value_name = "W", ignore_case = true)]
    workload: Workload,
    /// Pictures for train, train-u8, recipe and eval; an array of u8 pictures for cifar; a file of u16 for tokens;
    /// JSON Lines or Parquet for text; a COCO file for detection and instances
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// Worker threads. A list, such as 1,2,4, measures each
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "2")]
    workers: Vec<usize>,
    /// Measure with 1, 2, 4 and so on up to a worker for each core
    #[arg(long, conflicts_with = "workers")]
    sweep: bool,
    /// [default: 256 for cifar, 8 for detection and instances, otherwise 64]
    #[arg(long, value_name = "B")]
    batch_size: Option<NonZero<usize>>,
    /// In train, train-u8 and eval: shuffle whole shards or row groups, and then the samples of this many
    #[arg(long, value_name = "N")]
    blocks_at_once: Option<usize>,
    /// Timed epochs, after one to warm up
    #[arg(long, value_name = "E", default_value = "2")]
    epochs: NonZero<u32>,
    /// Sleep for this long after each batch, in a model's place
    #[arg(long, value_name = "MS", value_parser = parse_milliseconds, default_value = "0")]
    step_ms: Duration,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Draw the first and the last steps, with a row for the loop, the copy and each worker
    #[arg(long, value_name = "FILE.svg")]
    timeline: Option<PathBuf>,
    /// Print one line of JSON for each worker count
    #[arg(long)]
    json: bool,
    /// Upload the array to --device once, and make each batch there; for cifar and tokens
    #[arg(long, requires = "device")]
    resident: bool,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    text: TextOptions,
}

/// One measurement's own settings.
#[derive(Clone, Copy)]
struct Trial<'a> {
    workers: usize,
    trace: Option<&'a Path>,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Measurement {
    workload: Workload,
    workers: usize,
    batch_size: usize,
    epochs: u32,
    epoch_size: usize,
    #[serde(flatten)]
    figures: Figures,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let counts = self.worker_counts();
        if self.resident && !matches!(self.workload, Workload::Cifar | Workload::Tokens) {
            bail!(Usage(
                "--resident keeps an array on the device, so it is for the workloads cifar and tokens".into()
            ));
        }
        if self.text.is_given() && self.workload != Workload::Text {
            bail!(Usage("--tokenizer is for the workload text".into()));
        }
        self.check_outputs(counts.len())?;
        let draft = (self.timeline.is_some() && self.trace.is_none()).then(tempfile::NamedTempFile::new);
        let draft = draft.transpose().context("cannot make a temporary file for the timeline's trace")?;
        let trace = self.trace.as_deref().or(draft.as_ref().map(|draft| draft.path()));

        for (number, &workers) in counts.iter().enumerate() {
            if number > 0 {
                os::reset_peak_memory();
            }
            let measurement = self.workload.measure(&self, Trial { workers, trace })?;
            terminal::print(match (self.json, counts.len(), number) {
                (true, ..) => serde_json::to_string(&measurement)?,
                (false, 1, _) => measurement.in_full(),
                (false, _, 0) => format!("{SWEEP_HEADER}\n{}", measurement.as_row()),
                (false, ..) => measurement.as_row(),
            })?;
        }
        match self.timeline.as_deref().zip(trace) {
            Some((out, trace)) => timeline::draw(trace, out).with_context(|| out.display().to_string()),
            None => Ok(()),
        }
    }

    fn worker_counts(&self) -> Vec<usize> {
        if !self.sweep {
            return self.workers.clone();
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        successors(Some(1), |&workers| (workers < cores).then(|| cores.min(2 * workers))).collect()
    }

    fn check_outputs(&self, trials: usize) -> Result<()> {
        if trials > 1 && (self.trace.is_some() || self.timeline.is_some()) {
            bail!(Usage("--trace and --timeline show one run, so they need one number for --workers".into()));
        }
        if let Some(out) = &self.timeline
            && !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
        {
            bail!(Usage(format!("{}: the timeline is an SVG, so its name must end in .svg", out.display())));
        }
        self.timeline.iter().try_for_each(|out| Output::TIMELINE.check_replaceable(out))?;
        self.trace.iter().try_for_each(|trace| refuse_overwriting(&self.data, trace))
    }

    /// Times `builder`, whose order gives `epoch_size` samples an epoch.
    fn time<S: Sample>(
        &self,
        builder: LoaderBuilder<S>,
        epoch_size: usize,
        trial: Trial,
    ) -> Result<Measurement> {
        let batch_size = self.batch_size();
        ensure!(
            epoch_size >= batch_size,
            "{}: an epoch has {}, and only whole batches of {batch_size} are timed; give a smaller --batch-size",
            self.data.display(),
            terminal::count(epoch_size, "sample", "samples"),
        );
        let builder =
            self.with_trial(self.cache.apply(builder), trial).resident(self.resident).drop_last(true);
        Ok(self.measurement(self.device.run(builder, self.stopwatch())?, epoch_size, trial))
    }

    fn batch_size(&self) -> usize {
        self.batch_size.map_or(self.workload.batch_size(), NonZero::get)
    }

    fn with_trial<S, K>(&self, builder: LoaderBuilder<S, K>, trial: Trial) -> LoaderBuilder<S, K> {
        let builder = builder.batch_size(self.batch_size()).num_workers(trial.workers);
        trial.trace.into_iter().fold(builder, LoaderBuilder::trace)
    }

    fn stopwatch(&self) -> Stopwatch<'_> {
        let (epochs, batch_size) = (self.epochs.get(), self.batch_size());
        Stopwatch { built: Instant::now(), epochs, batch_size, step: self.step_ms, device: &self.device }
    }

    fn measurement(&self, figures: Figures, epoch_size: usize, Trial { workers, .. }: Trial) -> Measurement {
        let (batch_size, epochs) = (self.batch_size(), self.epochs.get());
        Measurement { workload: self.workload, workers, batch_size, epochs, epoch_size, figures }
    }
}

const SWEEP_HEADER: &str = "workers    samples/s  first epoch  CPU µs/sample  waiting  peak MiB  verdict";

impl Measurement {
    fn as_row(&self) -> String {
        let figures = &self.figures;
        format!(
            "{:7} {:12.0} {:12.0} {:14.1} {:7.1}% {:9.0}  {}",
            self.workers,
            figures.samples_per_s,
            figures.first_epoch_samples_per_s,
            1e6 * figures.cpu_s_per_sample,
            100.0 * figures.wait_fraction,
            figures.peak_rss_mib.unwrap_or(f64::NAN),
            figures.verdict
        )
    }

    fn in_full(&self) -> String {
        let Self { workers, batch_size, epochs, epoch_size, figures, .. } = self;
        let time = |seconds: f64| format!("{:.1?}", Duration::from_secs_f64(seconds));
        let epochs = terminal::count(*epochs as usize, "timed epoch", "timed epochs");
        let workers = terminal::count(*workers, "worker", "workers");
        let rate = figures.samples_per_s;
        let rows = [
            ("first epoch", format!("{:.0} samples/s", figures.first_epoch_samples_per_s)),
            ("first batch", time(figures.first_batch_s)),
            ("mean step", time(figures.mean_step_s)),
            ("epoch gap", time(figures.epoch_gap_s)),
            ("waiting", format!("{:.1}%", 100.0 * figures.wait_fraction)),
            ("CPU", format!("{} a sample", time(figures.cpu_s_per_sample))),
            ("peak memory", figures.peak_rss_mib.map_or("unknown".into(), |mib| format!("{mib:.0} MiB"))),
        ];
        let tokens = figures.tokens_per_s.map(|rate| ("tokens", format!("{rate:.0} a second")));
        let rows: String =
            tokens.iter().chain(&rows).map(|(name, value)| format!("  {name:12} {value}\n")).collect();
        format!(
            "{rate:.0} samples/s on {workers}, over {epochs} of {epoch_size} samples in batches of {batch_size}\n\
             {rows}\nThe loader's report, which includes the first epoch:\n{}",
            figures.report
        )
    }
}

fn parse_milliseconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|millis: f64| Duration::try_from_secs_f64(millis / 1000.0).ok());
    time.ok_or("give a number of milliseconds, from 0 up")
}

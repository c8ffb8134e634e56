//! The timed loop: one epoch to warm up, and then whole epochs with their boundaries.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use pinfeed::{LaneLoader, Loader, OnHost, PackedRow, Report, Sample, Verdict};
use serde::Serialize;

use super::os;
use crate::device::{Consumer, Destination, DeviceOption, LaneConsumer};
use crate::terminal;

/// Steps may take only microseconds, so the bar is not told of each.
const REDRAW: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub struct Figures {
    pub samples: u64,
    pub samples_per_s: f64,
    /// Without padding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_per_s: Option<f64>,
    pub cpu_s_per_sample: f64,
    pub first_epoch_samples_per_s: f64,
    pub first_batch_s: f64,
    pub epoch_gap_s: f64,
    pub mean_step_s: f64,
    pub wait_fraction: f64,
    pub peak_rss_mib: Option<f64>,
    pub verdict: Verdict,
    pub report: Report,
}

pub struct Stopwatch<'a> {
    /// When the building of the loader began.
    pub built: Instant,
    pub epochs: u32,
    pub batch_size: usize,
    pub step: Duration,
    pub device: &'a DeviceOption,
}

/// The times of one epoch.
struct Lap {
    steps: u64,
    samples: u64,
    /// The wait for the first batch, and for all.
    gap: Duration,
    waited: Duration,
    first_batch: Instant,
    last_batch: Instant,
    ended: Instant,
}

impl Stopwatch<'_> {
    /// Each batch comes with the number of its samples.
    fn lap<T>(
        &self,
        batches: impl Iterator<Item = pinfeed::Result<(usize, T)>>,
        began: Instant,
        bar: &ProgressBar,
    ) -> Result<Lap> {
        let (gap, waited) = Default::default();
        let mut lap =
            Lap { steps: 0, samples: 0, gap, waited, first_batch: began, last_batch: began, ended: began };
        let (mut asked, mut drawn, steps_before) = (began, began, bar.position());
        for batch in batches {
            let (samples, _batch) = batch?;
            lap.samples += samples as u64;
            let now = Instant::now();
            if lap.steps == 0 {
                (lap.gap, lap.first_batch) = (now - asked, now);
            }
            (lap.steps, lap.waited, lap.last_batch) = (lap.steps + 1, lap.waited + (now - asked), now);
            asked = now;
            if now - drawn > REDRAW {
                bar.set_position(steps_before + lap.steps);
                drawn = now;
            }
            if !self.step.is_zero() {
                thread::sleep(self.step);
                asked = Instant::now();
            }
        }
        bar.set_position(steps_before + lap.steps);
        self.device.synchronize();
        Ok(Lap { ended: Instant::now(), ..lap })
    }

    fn time<T, I: Iterator<Item = pinfeed::Result<(usize, T)>>>(
        &self,
        bar: ProgressBar,
        epoch: impl Fn() -> I,
        report: impl FnOnce() -> Report,
    ) -> Result<Figures> {
        let warm_up = self.lap(epoch(), self.built, &bar)?;
        let (cpu_before, mut ended, mut laps) = (os::cpu_time(), warm_up.ended, Vec::new());
        for _ in 0..self.epochs {
            let lap = self.lap(epoch(), ended, &bar)?;
            ended = lap.ended;
            laps.push(lap);
        }
        let (cpu, wall) = (os::cpu_time() - cpu_before, (ended - warm_up.ended).as_secs_f64());

        let (samples, report) = (laps.iter().map(|lap| lap.samples).sum(), report());
        Ok(Figures {
            samples,
            samples_per_s: samples as f64 / wall,
            tokens_per_s: None,
            cpu_s_per_sample: cpu.as_secs_f64() / samples as f64,
            first_epoch_samples_per_s: warm_up.samples as f64 / (warm_up.ended - self.built).as_secs_f64(),
            first_batch_s: warm_up.gap.as_secs_f64(),
            epoch_gap_s: median_gap(&laps).as_secs_f64(),
            mean_step_s: mean_step(&laps).unwrap_or(wall / laps.len() as f64),
            wait_fraction: laps.iter().map(|lap| lap.waited.as_secs_f64()).sum::<f64>() / wall,
            peak_rss_mib: os::peak_memory_mib(),
            verdict: report.verdict,
            report,
        })
    }
}

impl<S: Sample> Consumer<S> for Stopwatch<'_> {
    type Output = Figures;

    fn consume<B: Destination>(self, loader: Loader<S, B>) -> Result<Figures> {
        let bar = terminal::progress("steps", loader.len().saturating_mul(self.epochs as usize + 1));
        self.time(bar, || loader.iter().map(|batch| Ok((self.batch_size, batch?))), || loader.report())
    }
}

/// Each row comes with the number of its tokens.
impl LaneConsumer<(OnHost<usize>, PackedRow)> for Stopwatch<'_> {
    type Output = Figures;

    fn consume<B: Destination>(self, loader: LaneLoader<(OnHost<usize>, PackedRow), B>) -> Result<Figures> {
        let tokens = Cell::new(0);
        let count = |(lens, batch): (Vec<usize>, _)| {
            tokens.update(|tokens| tokens + lens.iter().sum::<usize>());
            (lens.len(), batch)
        };
        let epoch = || {
            tokens.set(0);
            loader.iter().map(|batch| batch.map(&count))
        };
        let figures = self.time(ProgressBar::hidden(), epoch, || loader.report())?;
        // Every epoch has the same tokens.
        let each_row = tokens.get() as f64 * f64::from(self.epochs) / figures.samples as f64;
        Ok(Figures { tokens_per_s: Some(each_row * figures.samples_per_s), ..figures })
    }
}

fn median_gap(laps: &[Lap]) -> Duration {
    let mut gaps: Vec<_> = laps.iter().map(|lap| lap.gap).collect();
    gaps.sort();
    (gaps[(gaps.len() - 1) / 2] + gaps[gaps.len() / 2]) / 2
}

/// From batch to batch within an epoch, or `None` if an epoch has only one.
fn mean_step(laps: &[Lap]) -> Option<f64> {
    let steps: u64 = laps.iter().map(|lap| lap.steps - 1).sum();
    let time: Duration = laps.iter().map(|lap| lap.last_batch - lap.first_batch).sum();
    (steps > 0).then(|| time.as_secs_f64() / steps as f64)
}

//! The timed loop: one epoch to warm up, and then whole epochs with their boundaries.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use pinfeed::{Loader, Report, Sample, Verdict};
use serde::Serialize;

use super::os;
use crate::device::{Consumer, Destination, DeviceOption};
use crate::terminal;

/// Steps may take only microseconds, so the bar is not told of each.
const REDRAW: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub struct Figures {
    pub samples: u64,
    pub samples_per_s: f64,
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
    /// The wait for the first batch, and for all.
    gap: Duration,
    waited: Duration,
    first_batch: Instant,
    last_batch: Instant,
    ended: Instant,
}

impl Stopwatch<'_> {
    fn lap<S: Sample, B: Destination>(
        &self,
        loader: &Loader<S, B>,
        began: Instant,
        bar: &ProgressBar,
    ) -> Result<Lap> {
        let (gap, waited) = Default::default();
        let mut lap = Lap { steps: 0, gap, waited, first_batch: began, last_batch: began, ended: began };
        let (mut asked, mut drawn, steps_before) = (began, began, bar.position());
        for batch in loader {
            let _batch = batch?;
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
}

impl<S: Sample> Consumer<S> for Stopwatch<'_> {
    type Output = Figures;

    fn consume<B: Destination>(self, loader: Loader<S, B>) -> Result<Figures> {
        let bar = terminal::progress("steps", loader.len().saturating_mul(self.epochs as usize + 1));
        let warm_up = self.lap(&loader, self.built, &bar)?;
        let (cpu_before, mut ended, mut laps) = (os::cpu_time(), warm_up.ended, Vec::new());
        for _ in 0..self.epochs {
            let lap = self.lap(&loader, ended, &bar)?;
            ended = lap.ended;
            laps.push(lap);
        }
        let (cpu, wall) = (os::cpu_time() - cpu_before, (ended - warm_up.ended).as_secs_f64());

        let samples_in = |lap: &Lap| lap.steps * self.batch_size as u64;
        let samples = laps.iter().map(samples_in).sum();
        let report = loader.report();
        Ok(Figures {
            samples,
            samples_per_s: samples as f64 / wall,
            cpu_s_per_sample: cpu.as_secs_f64() / samples as f64,
            first_epoch_samples_per_s: samples_in(&warm_up) as f64
                / (warm_up.ended - self.built).as_secs_f64(),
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

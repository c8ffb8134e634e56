//! Timing steps on a device that runs behind its host.

use std::num::NonZero;
use std::thread;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use tch::{Cuda, Device};

/// The warm-up, as a share of the time that is measured.
const WARM_UP: f64 = 0.25;

#[derive(Clone, Copy, Serialize)]
pub struct Timing {
    pub steps: u64,
    pub seconds: f64,
}

impl Timing {
    pub fn seconds_a_step(self) -> f64 {
        self.seconds / self.steps as f64
    }
}

/// Unlike Python's count, this one heeds a container's quota.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Repeats `step` for about `seconds`, once it is warm.
pub fn time(device: Device, seconds: f64, mut step: impl FnMut() -> Result<()>) -> Result<Timing> {
    // The first step is apart, because it may spend longer choosing kernels than the whole warm-up has.
    step()?;
    repeat(device, WARM_UP * seconds, &mut step)?;
    repeat(device, seconds, &mut step)
}

/// The clock starts on an idle device, and stops when the device has finished every step that is counted.
fn repeat(device: Device, seconds: f64, mut step: impl FnMut() -> Result<()>) -> Result<Timing> {
    synchronize(device);
    let (start, mut steps) = (Instant::now(), 0);
    while steps == 0 || start.elapsed().as_secs_f64() < seconds {
        step()?;
        steps += 1;
    }
    synchronize(device);
    Ok(Timing { steps, seconds: start.elapsed().as_secs_f64() })
}

fn synchronize(device: Device) {
    if let Device::Cuda(ordinal) = device {
        Cuda::synchronize(ordinal as i64);
    }
}

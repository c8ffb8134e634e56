//! The copy to the device: how fast it is, and whether it hides behind compute.

use anyhow::{Context, Result, bail};
use pinfeed::prelude::*;
use pinfeed::{BoxError, Field, Report, Scratch, from_fn};
use tch::{Device, Kind, Tensor};

use crate::job::{Feed, Job, SIDE};
use crate::timing::{self, Timing};

/// A picture's bytes as they cross to the device.
const PICTURE_BYTES: usize = SIDE * SIDE * 3;

/// A picture that costs the workers as little as any can.
struct Blank;

impl Field for Blank {
    type Element = u8;

    fn shape(&self) -> impl AsRef<[usize]> {
        [PICTURE_BYTES]
    }

    fn write(&self, _zeros: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        Ok(())
    }
}

/// A step is the copy of one batch.
pub fn bandwidth(job: &Job) -> Result<()> {
    for run in &job.runs {
        match run.feed {
            Feed::Ceiling => run.answer(time_bare_copies(job, run.seconds, || Ok(()))?, None)?,
            Feed::Loader | Feed::CopiesAlone => {
                let (whole, report) = time_loader(job, run.workers, run.seconds, || Ok(()))?;
                let copies = Timing { steps: report.batches, seconds: report.stages.copy_s };
                run.answer(if run.feed == Feed::Loader { whole } else { copies }, Some(report))?;
            }
            other => bail!("bandwidth has no feed {other:?}"),
        }
    }
    Ok(())
}

/// A step multiplies matrices for twice as long as the loader takes over a batch, so only a copy that
/// fails to overlap can slow it.
pub fn overlap(job: &Job) -> Result<()> {
    let device = job.device();
    let fed = job.runs.iter().find(|run| run.feed == Feed::Loader).context("overlap needs a loader")?;
    let (side, kind) = if job.on_gpu { (4096, Kind::Half) } else { (256, Kind::Float) };
    let matrix = Tensor::f_randn([side, side], (kind, device))?;
    let multiply = || Ok(matrix.f_matmul(&matrix).map(drop)?);

    let batch = time_loader(job, fed.workers, fed.seconds / 4.0, || Ok(()))?.0.seconds_a_step();
    let product = timing::time(device, fed.seconds / 4.0, multiply)?.seconds_a_step();
    let compute = || (0..(2.0 * batch / product).ceil() as usize).try_for_each(|_| multiply());

    for run in &job.runs {
        match run.feed {
            Feed::Ceiling => run.answer(timing::time(device, run.seconds, compute)?, None)?,
            Feed::InTurn => run.answer(time_bare_copies(job, run.seconds, compute)?, None)?,
            Feed::Loader => {
                let (timing, report) = time_loader(job, run.workers, run.seconds, compute)?;
                run.answer(timing, Some(report))?;
            }
            other => bail!("overlap has no feed {other:?}"),
        }
    }
    Ok(())
}

/// Times steps that copy one pinned batch on the compute stream, without waiting for it, and `compute`.
fn time_bare_copies(job: &Job, seconds: f64, compute: impl Fn() -> Result<()>) -> Result<Timing> {
    let device = job.device();
    let batch = Tensor::f_zeros([(job.batch_size * PICTURE_BYTES) as i64], (Kind::Uint8, Device::Cpu))?;
    let batch = if job.on_gpu { batch.f_pin_memory(device)? } else { batch };
    let (non_blocking, always_copy) = (true, true);
    timing::time(device, seconds, || {
        let _copy = batch.f_to_device_(device, Kind::Uint8, non_blocking, always_copy)?;
        compute()
    })
}

/// Times steps that take a batch from a loader, and `compute`.
fn time_loader(
    job: &Job,
    workers: usize,
    seconds: f64,
    compute: impl Fn() -> Result<()>,
) -> Result<(Timing, Report)> {
    let builder = Loader::builder(from_fn(1000 * job.batch_size, |_| Blank)).batch_size(job.batch_size);
    let loader = builder.num_workers(workers).build(Tch::new(job.device()))?;
    let mut batches = loader.epochs(u64::MAX).flatten();
    let timing = timing::time(job.device(), seconds, || {
        let _batch = batches.next().context("the loader ran out of epochs")??;
        compute()
    })?;
    Ok((timing, loader.report()))
}

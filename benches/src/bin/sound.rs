//! pinfeed's side of `make bench-sound`.
//!
//!     sound samples FILE...          each file's samples
//!     sound whisper BINS FILE...     each file's features, as Whisper takes them
//!     sound race FOLDER WORKERS CROPS
//!
//! Values go to the standard output: for each file their number as a u64, and then the f32s.

use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pinfeed::{Context, Host, Mel, MelOptions, Sound, SoundFiles};

const BATCH_SIZE: usize = 64;

fn write_values(
    files: &[&str],
    compute: impl Fn(Sound, &mut Context) -> pinfeed::Result<Vec<f32>>,
) -> Result<()> {
    let (mut out, mut ctx) = (BufWriter::new(std::io::stdout().lock()), Context::new(0));
    for file in files {
        let values = compute(Sound::open(file)?, &mut ctx)?;
        out.write_all(&(values.len() as u64).to_ne_bytes())?;
        values.iter().try_for_each(|value| out.write_all(&value.to_ne_bytes()))?;
    }
    Ok(out.flush()?)
}

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// Prints the crops a second after the first batch, and the crops a second of CPU time.
fn race(folder: &str, workers: usize, crops: usize) -> Result<()> {
    let (mel, cpu_before) = (MelOptions::new(16_000).hop(160).bins(80).build()?, cpu_seconds());
    let loader = pinfeed::loader(SoundFiles::open(folder)?)
        .map(move |sound, ctx| sound.random_crop(Duration::from_secs(2), ctx).log_mel(&mel).time_last())
        .shuffle(true)
        .batch_size(BATCH_SIZE)
        .num_workers(workers)
        .build(Host)?;
    let mut batches = std::iter::repeat_with(|| loader.iter()).flatten();
    batches.next().transpose()?;
    let (start, mut loaded) = (Instant::now(), 0);
    for batch in batches.take(crops / BATCH_SIZE - 1) {
        loaded += batch?.shape()[0];
    }
    let rate = loaded as f64 / start.elapsed().as_secs_f64();
    println!("{rate} {}", (loaded + BATCH_SIZE) as f64 / (cpu_seconds() - cpu_before));
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["samples", ref files @ ..] => write_values(files, |sound, ctx| sound.to_samples(ctx)),
        ["whisper", bins, ref files @ ..] => {
            let mel = Mel::whisper(bins.parse()?)?;
            write_values(files, |sound, ctx| {
                sound
                    .mono()
                    .resample(16_000)
                    .pad_or_trim(Duration::from_secs(30))
                    .log_mel(&mel)
                    .time_last()
                    .to_values(ctx)
            })
        }
        ["race", folder, workers, crops] => race(folder, workers.parse()?, crops.parse()?),
        _ => bail!("give `samples FILE...`, `whisper BINS FILE...` or `race FOLDER WORKERS CROPS`"),
    }
}

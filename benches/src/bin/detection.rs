//! pinfeed's side of `make bench-detection`.
//!
//!     detection open FILE IMAGES
//!     detection mask-rcnn|ssd FILE IMAGES WORKERS EPOCHS
//!     detection labels FILE IMAGES
//!
//! The first two print their figures as JSON. `labels` reads lines such as `7, resize 800 1333, flip`: a sample's index
//! and its transforms. For each it prints the shape of the masks on a line, and then the bytes of ids, boxes and masks.

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use pinfeed::{Coco, Dataset, Host, IMAGENET, Image, Loader, LoaderBuilder, Order, Padded, Ragged, Sample};

const BATCH: usize = 4;
const STRIDE: usize = 32;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [job, file, images, counts @ ..] = &arguments[..] else { bail!("usage: detection JOB FILE IMAGES") };
    let began = Instant::now();
    let coco = Coco::open(file, images)?;
    match (job.as_str(), counts) {
        ("open", []) => report(coco.len(), began, 0.0),
        ("labels", []) => io::stdin().lines().try_for_each(|line| write_labels(&coco, &line?)),
        ("mask-rcnn", [workers, epochs]) => time(mask_rcnn(coco), workers.parse()?, epochs.parse()?),
        ("ssd", [workers, epochs]) => time(ssd(coco), workers.parse()?, epochs.parse()?),
        _ => bail!("the jobs are open, labels, and mask-rcnn or ssd with WORKERS and EPOCHS"),
    }
}

fn mask_rcnn(coco: Coco) -> LoaderBuilder<impl Sample> {
    let order = Order::aspect_ratio_buckets(coco.sizes(), 100);
    Loader::builder(coco).order(order).try_map(|(image, objects), ctx| {
        let image = image.random_flip(ctx).resize_with_max(800, 1333);
        let targets = objects.without_crowds().follow(&image)?;
        Ok((
            Padded::new(image.normalize::<f32>(IMAGENET), 0.0).to_multiple_of(STRIDE),
            Ragged(targets.boxes()),
            Ragged(targets.labels()),
            Ragged(targets.masks()?.to_multiple_of(STRIDE)),
        ))
    })
}

fn ssd(coco: Coco) -> LoaderBuilder<impl Sample> {
    Loader::builder(coco).shuffle(true).try_map(|(image, objects), ctx| {
        let mut objects = objects.without_crowds();
        let image = image.with_fill([123, 117, 104]).random_zoom_out(ctx).random_iou_crop(&mut objects, ctx);
        let image = image.random_flip(ctx).resize((300, 300));
        let targets = objects.follow(&image)?;
        Ok((image.normalize::<f32>(IMAGENET), Ragged(targets.boxes()), Ragged(targets.labels())))
    })
}

/// Times `epochs` after one to warm up.
fn time(builder: LoaderBuilder<impl Sample>, workers: usize, epochs: u64) -> Result<()> {
    let loader = builder.batch_size(BATCH).drop_last(true).num_workers(workers).quiet(true).build(Host)?;
    let epoch = || loader.iter().try_fold(0, |samples, batch| batch.map(|_| samples + BATCH));
    epoch()?;
    let (began, cpu_before) = (Instant::now(), cpu_seconds());
    report((0..epochs).map(|_| epoch()).sum::<Result<_, _>>()?, began, cpu_before)
}

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn report(samples: usize, began: Instant, cpu_before: f64) -> Result<()> {
    let (seconds, cpu) = (began.elapsed().as_secs_f64(), cpu_seconds() - cpu_before);
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak =
        status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).context("no peak memory")?;
    println!(r#"{{"samples": {samples}, "seconds": {seconds}, "cpu": {cpu}, "peak_kib": {peak}}}"#);
    Ok(())
}

fn write_labels(coco: &Coco, line: &str) -> Result<()> {
    let mut steps = line.split(", ");
    let (image, objects) = coco.load(steps.next().unwrap_or_default().parse()?)?;
    let targets = objects.follow(&steps.try_fold(image, apply)?)?;
    let loader = Loader::builder(vec![Ragged(targets.masks()?)]).num_workers(0).build(Host)?;
    let masks = loader.iter().next().context("no batch")??.values;
    let mut out = io::stdout().lock();
    writeln!(out, "{:?}", masks.shape())?;
    targets.ids().iter().try_for_each(|id| out.write_all(&id.to_ne_bytes()))?;
    targets
        .boxes()
        .as_slice()
        .as_flattened()
        .iter()
        .try_for_each(|place| out.write_all(&place.to_ne_bytes()))?;
    out.write_all(masks.as_slice())?;
    Ok(out.flush()?)
}

fn apply(image: Image, step: &str) -> Result<Image> {
    let mut words = step.split(' ');
    let name = words.next().unwrap_or_default();
    Ok(match (name, &words.map(str::parse).collect::<Result<Vec<usize>, _>>()?[..]) {
        ("flip", []) => image.flip(),
        ("vertical_flip", []) => image.vertical_flip(),
        ("resize", &[height, width]) => image.resize((height, width)),
        ("resize_with_max", &[shorter, most]) => image.resize_with_max(shorter, most),
        ("crop", &[top, left, height, width]) => image.crop(top as i64, left as i64, height, width),
        ("pad", &[left, top, right, bottom]) => image.pad((left, top, right, bottom)),
        ("rotate", &[degrees]) => image.rotate(degrees as f64),
        _ => bail!("{step:?} is no transform"),
    })
}

//! Races pinfeed against burn's own image data set and loader: `pinfeed-against-burn FOLDER [ROUNDS]`.
//!
//! Both give random resized crops of 224 pixels, flipped and normalised, as f32 tensors on burn's CPU device.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::available_parallelism;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataloader::{DataLoader, DataLoaderBuilder};
use burn::prelude::*;
use burn_dataset::transform::{Mapper, MapperDataset};
use burn_dataset::vision::{ImageDatasetItem, ImageFolderDataset, PixelData};
use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, RgbImage, RgbaImage};
use pinfeed::{IMAGENET, Image, Rng, loader, try_from_fn};
use pinfeed_burn::BurnLoader;

const SIDE: usize = 224;
const BATCH_SIZE: usize = 50;

type Pictures = Arc<dyn DataLoader<Tensor<4>>>;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let files = jpegs(arguments.next().context("usage: pinfeed-against-burn FOLDER [ROUNDS]")?.as_ref())?;
    let rounds = arguments.next().map_or(Ok(5), |rounds| rounds.parse()).context("ROUNDS is a number")?;
    let workers = available_parallelism()?.get();
    println!(
        "{} pictures, {workers} workers; pictures a second in a first epoch, and in a second",
        files.len()
    );

    let mut ratios = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        let theirs = race(|| through_burn(&files, workers), files.len())?;
        let ours = race(|| through_pinfeed(&files, workers), files.len())?;
        println!("burn {theirs:.0?}, pinfeed {ours:.0?}");
        (0..2).for_each(|epoch| ratios[epoch].push(ours[epoch] / theirs[epoch]));
    }
    for (name, mut ratios) in ["first", "second"].into_iter().zip(ratios) {
        ratios.sort_by(f64::total_cmp);
        println!("{name} epoch: {:.2} times burn's", ratios.get(rounds / 2).context("ROUNDS is at least 1")?);
    }
    Ok(())
}

fn jpegs(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_dir() {
            files.extend(jpegs(&path)?);
        } else if ending == "jpg" || ending == "jpeg" {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Pictures a second in each of two epochs. The first has the loader's start in it.
fn race(build: impl Fn() -> Result<Pictures>, count: usize) -> Result<[f64; 2]> {
    let (mut start, pictures) = (Instant::now(), build()?);
    let mut epoch = || {
        let sizes = pictures.iter().map(|batch| batch.map(|images| images.dims()[0]));
        ensure!(sizes.sum::<Result<usize, _>>()? == count, "an epoch lacks some pictures");
        Ok(count as f64 / std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64())
    };
    Ok([epoch()?, epoch()?])
}

fn through_pinfeed(files: &[PathBuf], workers: usize) -> Result<Pictures> {
    let files = files.to_vec();
    let pictures = loader(try_from_fn(files.len(), move |index| Ok(Image::open(&files[index])?)))
        .map(|image, ctx| image.random_resized_crop(SIDE, ctx).random_flip(ctx).normalize::<f32>(IMAGENET))
        .batch_size(BATCH_SIZE)
        .shuffle(true)
        .num_workers(workers)
        .quiet(true);
    Ok(BurnLoader::new(pictures, &[Device::default()], |images| images.into_tensor())?)
}

fn through_burn(files: &[PathBuf], workers: usize) -> Result<Pictures> {
    let items = files.iter().map(|file| (file, "photograph".to_owned())).collect();
    let pictures = ImageFolderDataset::new_classification_with_items(items, &["photograph"])?;
    let builder = DataLoaderBuilder::new(Stack).batch_size(BATCH_SIZE).shuffle(0).num_workers(workers);
    Ok(builder.build(MapperDataset::new(pictures, Augment::default())))
}

/// burn has no transforms for items, so its users call the `image` crate, which its data set decodes with.
#[derive(Default)]
struct Augment {
    calls: AtomicU64,
}

impl Mapper<ImageDatasetItem, Vec<f32>> for Augment {
    fn map(&self, item: &ImageDatasetItem) -> Vec<f32> {
        let PixelData::U8(pixels) = item.image.clone() else { panic!("a JPEG has 8 bits") };
        let (width, height) = (item.image_width as u32, item.image_height as u32);
        let picture = match pixels.len() / (item.image_width * item.image_height) {
            1 => GrayImage::from_raw(width, height, pixels).map(DynamicImage::from),
            3 => RgbImage::from_raw(width, height, pixels).map(DynamicImage::from),
            _ => RgbaImage::from_raw(width, height, pixels).map(DynamicImage::from),
        };
        let rng = &mut Rng::new(self.calls.fetch_add(1, Ordering::Relaxed));
        let [left, top, width, height] = random_region(width, height, rng);
        let crop = picture.expect("it has its pixels").crop_imm(left, top, width, height);
        let mut crop = crop.resize_exact(SIDE as u32, SIDE as u32, FilterType::Triangle).into_rgb8();
        if rng.chance(0.5) {
            imageops::flip_horizontal_in_place(&mut crop);
        }
        let mut planes = Vec::with_capacity(3 * SIDE * SIDE);
        for (channel, (mean, deviation)) in
            [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)].into_iter().enumerate()
        {
            let (scale, shift) = (1.0 / (255.0 * deviation), -mean / deviation);
            planes.extend(crop.chunks_exact(3).map(|pixel| f32::from(pixel[channel]) * scale + shift));
        }
        planes
    }
}

/// From 8% of the area to all of it, with sides from 3:4 to 4:3.
fn random_region(width: u32, height: u32, rng: &mut Rng) -> [u32; 4] {
    for _ in 0..10 {
        let area = f64::from(width * height) * rng.uniform(0.08..1.0);
        let ratio = (4.0_f64 / 3.0).powf(rng.uniform(-1.0..1.0));
        let [across, down] = [area * ratio, area / ratio].map(|square| square.sqrt().round() as u32);
        if (1..=width).contains(&across) && (1..=height).contains(&down) {
            let [left, top] = [width - across, height - down].map(|room| rng.below(room as usize + 1) as u32);
            return [left, top, across, down];
        }
    }
    [0, 0, width, height]
}

struct Stack;

impl Batcher<Vec<f32>, Tensor<4>> for Stack {
    fn batch(&self, pictures: Vec<Vec<f32>>, device: &Device) -> Tensor<4> {
        Tensor::from_data(TensorData::new(pictures.concat(), [pictures.len(), 3, SIDE, SIDE]), device)
    }
}

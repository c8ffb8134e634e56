//! The files and pictures that the tests share.

use std::path::PathBuf;

use pinfeed_core::{Context, Dataset, Host, Loader, LoaderBuilder, Report, Result, Rng, Sample, try_from_fn};
use pinfeed_vision::{Image, PixelLayout};

pub fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name].iter().collect()
}

pub fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

pub fn text(name: &str) -> String {
    String::from_utf8(read(name)).unwrap()
}

pub fn pixels(image: &Image) -> Vec<u8> {
    image.to_pixels(&mut Context::new(0)).unwrap()
}

pub fn error_of(image: &Image) -> String {
    image.to_pixels(&mut Context::new(0)).unwrap_err().to_string()
}

pub fn batch_of<S: Sample + Clone + Sync>(samples: Vec<S>) -> Result<S::Batch<Host>> {
    let len = samples.len();
    Loader::builder(samples).batch_size(len).num_workers(0).build(Host)?.iter().next().unwrap()
}

/// What pycocotools and torchvision gave for one kind of case.
pub fn detection_cases<T: serde::de::DeserializeOwned>(kind: &str) -> T {
    let mut cases: serde_json::Value = serde_json::from_str(&text("torchvision/detection.json")).unwrap();
    serde_json::from_value(cases[kind].take()).unwrap()
}

pub fn noise(height: usize, width: usize, layout: PixelLayout, rng: &mut Rng) -> Image {
    let len = height * width * if layout == PixelLayout::Gray { 1 } else { 3 };
    let levels: Vec<u8> = (0..len).map(|_| rng.next_u64() as u8).collect();
    Image::from_pixels(levels, height, width, layout).unwrap()
}

/// The largest and the mean difference of two pictures' levels.
pub fn difference(ours: &[u8], theirs: &[u8]) -> (u8, f64) {
    assert_eq!(ours.len(), theirs.len());
    let differences = ours.iter().zip(theirs).map(|(ours, theirs)| ours.abs_diff(*theirs));
    (differences.clone().max().unwrap(), differences.map(f64::from).sum::<f64>() / ours.len() as f64)
}

/// Baseline JPEGs of each sampling, which the index serves.
pub const SEEKABLE: [&str; 6] =
    ["jpeg_444.jpg", "jpeg_422.jpg", "jpeg_420.jpg", "jpeg_440.jpg", "jpeg_restart.jpg", "jpeg_grey.jpg"];

/// The content of the [`SEEKABLE`] files, and of two that are not.
pub fn files() -> Vec<Vec<u8>> {
    let names = SEEKABLE.iter().chain(&["jpeg_cmyk.jpg", "png_rgb.png"]);
    names.map(|name| read(&format!("awkward/images/{name}"))).collect()
}

/// A user's own data set, which knows nothing of the index or the cache.
pub fn dataset(files: Vec<Vec<u8>>) -> impl Dataset<Item = Image> {
    try_from_fn(files.len(), move |index| Ok(Image::from_bytes(files[index].clone())?))
}

pub fn augmented(files: Vec<Vec<u8>>) -> LoaderBuilder<Image> {
    let loader = Loader::builder(dataset(files)).batch_size(3).shuffle(true).num_workers(0);
    loader.map(|image, ctx| image.random_resized_crop(20, ctx).random_flip(ctx))
}

/// The bytes of all batches of `epochs` epochs, and the report after them.
pub fn run(builder: LoaderBuilder<Image>, epochs: u64) -> (Vec<u8>, Report) {
    let loader = builder.build(Host).unwrap();
    let bytes = loader.epochs(epochs).flatten().flat_map(|batch| batch.unwrap().to_vec()).collect();
    (bytes, loader.report())
}

//! The files and pictures that the tests share.

use std::path::PathBuf;

use pinfeed_core::{Context, Rng};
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

pub fn noise(height: usize, width: usize, layout: PixelLayout, rng: &mut Rng) -> Image {
    let len = height * width * if layout == PixelLayout::Grey { 1 } else { 3 };
    let levels: Vec<u8> = (0..len).map(|_| rng.next_u64() as u8).collect();
    Image::from_pixels(levels, height, width, layout).unwrap()
}

/// The largest and the mean difference of two pictures' levels.
pub fn difference(ours: &[u8], theirs: &[u8]) -> (u8, f64) {
    assert_eq!(ours.len(), theirs.len());
    let differences = ours.iter().zip(theirs).map(|(ours, theirs)| ours.abs_diff(*theirs));
    (differences.clone().max().unwrap(), differences.map(f64::from).sum::<f64>() / ours.len() as f64)
}

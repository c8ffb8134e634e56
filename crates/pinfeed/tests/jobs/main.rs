//! The everyday jobs of the manual.
#![cfg(feature = "vision")]

mod moments;
mod pairs;
mod reports;
mod rounding;
mod splits;
mod tables;
mod windows;

use std::path::PathBuf;

use pinfeed::prelude::*;
use pinfeed::{AnyArray, Element, Rng};
use tempfile::TempDir;

/// Its values are given as the bytes that a file would have.
fn array_of(dtype: pinfeed::DType, shape: &[usize], bytes: impl IntoIterator<Item = u8>) -> AnyArray {
    pinfeed_files::array_in_memory("made", Vec::from_iter(bytes), dtype, shape.into()).unwrap()
}

fn doubles(shape: &[usize], values: impl IntoIterator<Item = f64>) -> AnyArray {
    array_of(f64::DTYPE, shape, values.into_iter().flat_map(f64::to_ne_bytes))
}

fn file_with(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    (folder, path)
}

fn npy(header: &str, values: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &Vec::from_iter(values)].concat()
}

fn noise(height: usize, width: usize, rng: &mut Rng) -> Image {
    let pixels = Vec::from_iter((0..height * width * 3).map(|_| rng.next_u64() as u8));
    Image::from_pixels(pixels, height, width, pinfeed::PixelLayout::Rgb).unwrap()
}

fn pixels(image: &Image) -> Vec<u8> {
    image.to_pixels(&mut Context::new(0)).unwrap()
}

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

#[track_caller]
fn assert_fails<T>(result: pinfeed::Result<T>, parts: &[&str]) {
    assert_says(result.err().expect("this should fail"), parts);
}

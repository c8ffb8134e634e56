//! Small data sets of each kind.

use std::io::Cursor;

use image::{ImageFormat, Rgb, RgbImage};

use crate::sandbox::Sandbox;

/// A drawn baseline JPEG of 96 x 64 pixels.
pub const JPEG: &[u8] = include_bytes!("drawn.jpg");

pub fn level(seed: usize, x: u32, y: u32, channel: u32) -> u8 {
    (seed as u32 * 37 + x * 11 + y * 5 + channel * 80) as u8
}

pub fn png(seed: usize, width: u32, height: u32) -> Vec<u8> {
    let picture =
        RgbImage::from_fn(width, height, |x, y| Rgb([0, 1, 2].map(|channel| level(seed, x, y, channel))));
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A sandbox whose `tree` has three classes of `each` pictures. Every other one is a JPEG.
pub fn with_tree(each: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for (class, name) in ["ant", "bee", "cat"].into_iter().enumerate() {
        for number in 0..each {
            let seed = class * each + number;
            match number % 2 {
                0 => sandbox.write(&format!("tree/{name}/{number}.png"), png(seed, 24, 16)),
                _ => sandbox.write(&format!("tree/{name}/{number}.jpg"), [JPEG, &[seed as u8]].concat()),
            }
        }
    }
    sandbox
}

pub fn npy(descr: &str, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let header =
        format!("{:117}\n", format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), bytes].concat()
}

/// A sandbox whose `rows.npy` holds the u32 from 0 to `count`.
pub fn with_rows(count: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    let bytes: Vec<u8> = (0..count).flat_map(u32::to_le_bytes).collect();
    sandbox.write("rows.npy", npy("<u4", &format!("({count},)"), &bytes));
    sandbox
}

pub fn safetensors(arrays: &[(&str, &str, &[usize], &[u8])]) -> Vec<u8> {
    let (mut header, mut data) = (serde_json::Map::new(), Vec::new());
    for &(name, dtype, shape, bytes) in arrays {
        let offsets = [data.len(), data.len() + bytes.len()];
        header.insert(
            name.into(),
            serde_json::json!({"dtype": dtype, "shape": shape, "data_offsets": offsets}),
        );
        data.extend(bytes);
    }
    let header = serde_json::to_vec(&header).unwrap();
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, content) in members {
        let mut header = tar::Header::new_ustar();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, content).unwrap();
    }
    archive.into_inner().unwrap()
}

//! Drawing a folder of JPEGs that a network can learn: one shape a class, at any place, size and angle.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use anyhow::Result;
use jpeg_encoder::{ColorType, Encoder};
use pinfeed::Rng;

/// Whether a point is inside a shape, which fits in the circle of radius 1.
pub type Shape = fn(f64, f64) -> bool;

pub const SHAPES: [(&str, Shape); 6] = [
    ("cross", |x, y| x.abs().min(y.abs()) < 0.25 && x.abs().max(y.abs()) < 0.95),
    ("disc", |x, y| x.hypot(y) < 1.0),
    ("moon", |x, y| x.hypot(y) < 1.0 && (x - 0.55).hypot(y) > 0.8),
    ("ring", |x, y| (0.6..1.0).contains(&x.hypot(y))),
    ("square", |x, y| x.abs().max(y.abs()) < 0.7),
    ("triangle", |x, y| y > -0.5 && y < 1.0 - 3_f64.sqrt() * x.abs()),
];

/// Writes `count` pictures of each shape into a folder named for it.
pub fn class_folders(root: &Path, count: usize, [width, height]: [u16; 2]) -> Result<()> {
    let mut rng = Rng::new(0);
    for (name, shape) in SHAPES {
        fs::create_dir_all(root.join(name))?;
        for number in 0..count {
            let encoder = Encoder::new_file(root.join(name).join(format!("{number}.jpg")), 85)?;
            encoder.encode(&picture(shape, [width, height], &mut rng), width, height, ColorType::Rgb)?;
        }
    }
    Ok(())
}

/// A light shape on a dark ground or the other way round, with noise.
fn picture(shape: Shape, [width, height]: [u16; 2], rng: &mut Rng) -> Vec<u8> {
    let mut colours = [0.0..120.0, 135.0..255.0].map(|levels| [(); 3].map(|()| rng.uniform(levels.clone())));
    rng.shuffle(&mut colours);
    let side = f64::from(width.min(height));
    let [centre_x, centre_y] = [width, height].map(|length| f64::from(length) * rng.uniform(0.38..0.62));
    let (radius, (sin, cos)) = (side * rng.uniform(0.22..0.36), rng.uniform(0.0..TAU).sin_cos());

    let mut pixels = Vec::new();
    for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
        let (x, y) = ((f64::from(column) - centre_x) / radius, (f64::from(row) - centre_y) / radius);
        let colour = colours[usize::from(shape(x * cos - y * sin, x * sin + y * cos))];
        pixels.extend(colour.map(|level| (level + rng.uniform(-30.0..30.0)) as u8));
    }
    pixels
}

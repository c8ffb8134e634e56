//! Pictures whose class is their colour, so that a network learns it in a few steps.

use std::fs;
use std::path::Path;

use pinfeed::Rng;

pub const COLOURS: [[u8; 3]; 3] = [[190, 20, 20], [20, 190, 20], [20, 20, 190]];

/// A square of one colour with noise, as RGB pixels.
pub fn noisy(colour: [u8; 3], side: usize, rng: &mut Rng) -> Vec<u8> {
    (0..side * side).flat_map(|_| colour.map(|level| level.saturating_add(rng.below(60) as u8))).collect()
}

/// Saves a square as PPM, which keeps every pixel.
pub fn save(path: &Path, pixels: &[u8]) {
    let side = (pixels.len() / 3).isqrt();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, [format!("P6 {side} {side} 255\n").as_bytes(), pixels].concat()).unwrap();
}

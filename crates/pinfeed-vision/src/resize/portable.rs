//! The two passes of the resize on any processor. They define the result.

use super::taps::{PRECISION, Taps};
use crate::pixels::View;

const HALF: i32 = 1 << (PRECISION - 1);

/// Sets `out` to the weighted sum of the rows of `input` from `first` on.
pub fn blend_rows(input: View<'_>, first: usize, weights: &[i16], out: &mut [u8]) {
    // Sums of a fixed length, which the compiler keeps in vectors.
    const BLOCK: usize = 64;
    for (block, out) in out.chunks_mut(BLOCK).enumerate() {
        let mut sums = [HALF; BLOCK];
        for (tap, &weight) in weights.iter().enumerate() {
            for (sum, &level) in sums.iter_mut().zip(&input.row(first + tap)[block * BLOCK..]) {
                *sum += i32::from(level) * i32::from(weight);
            }
        }
        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = (sum >> PRECISION) as u8);
    }
}

/// Resizes one row.
pub fn blend_columns<const CHANNELS: usize>(row: &[u8], taps: &Taps, out: &mut [u8]) {
    let pixels = row.as_chunks::<CHANNELS>().0;
    for (out, (first, weights)) in out.as_chunks_mut().0.iter_mut().zip(taps.iter()) {
        let mut sums = [HALF; CHANNELS];
        for (pixel, &weight) in pixels[first..].iter().zip(weights) {
            for (sum, &level) in sums.iter_mut().zip(pixel) {
                *sum += i32::from(level) * i32::from(weight);
            }
        }
        *out = sums.map(|sum| (sum >> PRECISION) as u8);
    }
}

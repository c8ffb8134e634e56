//! The two passes of the resize on any processor. They define the result.

use super::taps::{PRECISION, Taps};
use crate::pixels::{Canvas, View};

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
        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = level(sum));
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
        *out = sums.map(level);
    }
}

pub fn resize_rows_first(x: &Taps, y: &Taps, input: View<'_>, between: &mut [u8], out: Canvas<'_>) {
    let width = x.runs().len();
    for (row, out) in input.rows().zip(between.chunks_exact_mut(width * input.channels)) {
        match input.channels {
            1 => blend_columns::<1>(row, x, out),
            _ => blend_columns::<3>(row, x, out),
        }
    }
    let between = View::packed(between, input.height, width, input.channels);
    for (out, (first, weights)) in out.rows().zip(y.iter()) {
        blend_rows(between, first, weights, out);
    }
}

/// Both passes at once, for grey pixels whose taps only pick.
pub fn pick(input: View<'_>, x: &Taps, y: &Taps, out: Canvas<'_>) {
    for (out, run) in out.rows().zip(y.runs()) {
        let row = input.row(run.start as usize);
        out.iter_mut().zip(x.runs()).for_each(|(out, run)| *out = row[run.start as usize]);
    }
}

/// Negative weights can take a sum past either end of the levels.
#[inline]
fn level(sum: i32) -> u8 {
    (sum >> PRECISION).clamp(0, 255) as u8
}

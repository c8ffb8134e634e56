//! Sharpening and softening.

use super::{round, round_down};
use crate::pixels::View;

/// Multiplies each level's distance from a smoothed picture by `factor`. `out` holds a copy of
/// `input`, whose outermost pixels stay as they are.
#[inline(always)]
pub fn sharpen(input: View<'_>, factor: f32, out: &mut [u8]) {
    let View { height, width, channels, .. } = input;
    if height < 3 || width < 3 {
        return;
    }
    let len = (width - 2) * channels;
    for (y, row) in out.chunks_exact_mut(width * channels).enumerate().take(height - 1).skip(1) {
        let around: [&[u8]; 9] =
            std::array::from_fn(|at| &input.row(y - 1 + at / 3)[at % 3 * channels..][..len]);
        // Slicing again shows the compiler that all have one length.
        let (inner, [a, b, c, d, e, f, g, h, i]) = (&mut row[channels..][..len], around);
        let around = [
            &a[..len],
            &b[..len],
            &c[..len],
            &d[..len],
            &e[..len],
            &f[..len],
            &g[..len],
            &h[..len],
            &i[..len],
        ];
        for at in 0..len {
            // The middle counts five times, and each of its eight neighbours once.
            let mut sum = 4 * u16::from(inner[at]);
            for levels in around {
                sum += u16::from(levels[at]);
            }
            let smooth = f32::from(round(f32::from(sum) * (1.0 / 13.0)));
            inner[at] = round_down(smooth + (f32::from(inner[at]) - smooth) * factor);
        }
    }
}

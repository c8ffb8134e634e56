//! Sharpening and softening.

use super::level::round_down;
use crate::pixels::View;

/// Multiplies each level's distance from a smoothed picture by `factor`. `out` holds a copy of
/// `input`, whose outermost pixels stay as they are.
#[inline(always)]
pub fn sharpen(input: View<'_>, factor: f32, out: &mut [u8]) {
    let View { height, width, channels, .. } = input;
    if height < 3 || width < 3 {
        return;
    }
    // For each level of a row, its sum with those above and below it.
    let mut columns = vec![0; width * channels];
    for (y, row) in out.chunks_exact_mut(width * channels).enumerate().take(height - 1).skip(1) {
        for (((sum, &above), &level), &below) in
            columns.iter_mut().zip(input.row(y - 1)).zip(&*row).zip(input.row(y + 1))
        {
            *sum = u16::from(above) + u16::from(level) + u16::from(below);
        }
        let sums = columns.iter().zip(&columns[channels..]).zip(&columns[2 * channels..]);
        for (level, ((left, middle), right)) in row[channels..].iter_mut().zip(sums) {
            // The middle counts five times, and each of its eight neighbours once.
            let sum = left + middle + right + 4 * u16::from(*level);
            let smooth = f32::from((sum + 6) / 13);
            *level = round_down(smooth + (f32::from(*level) - smooth) * factor);
        }
    }
}

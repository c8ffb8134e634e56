//! Effects that spread each channel's levels according to the whole picture.

use std::array;

use super::level::round_down;

/// A run of levels that holds whole pixels of either kind, and fills whole vectors.
const BLOCK: usize = 96;

/// Takes each channel's lowest level to 0, and its highest to 255.
#[inline(always)]
pub fn stretch(levels: &mut [u8], channels: usize) {
    let (mut lows, mut highs) = ([u8::MAX; BLOCK], [u8::MIN; BLOCK]);
    for block in levels.chunks(BLOCK) {
        for ((low, high), &level) in lows.iter_mut().zip(&mut highs).zip(block) {
            (*low, *high) = (level.min(*low), level.max(*high));
        }
    }
    let (mut starts, mut factors) = ([0.0; BLOCK], [1.0; BLOCK]);
    for channel in 0..channels {
        let places = (channel..BLOCK).step_by(channels);
        let (low, high) =
            places.clone().fold((255, 0), |(low, high), at| (lows[at].min(low), highs[at].max(high)));
        if low < high {
            places.for_each(|at| (starts[at], factors[at]) = (f32::from(low), 255.0 / f32::from(high - low)));
        }
    }
    for block in levels.chunks_mut(BLOCK) {
        for ((level, start), factor) in block.iter_mut().zip(&starts).zip(&factors) {
            *level = round_down((f32::from(*level) - start) * factor);
        }
    }
}

/// Makes each channel's levels about equally frequent.
pub fn equalize(levels: &mut [u8], channels: usize) {
    match channels {
        1 => equalize_pixels::<1>(levels.as_chunks_mut().0),
        _ => equalize_pixels::<3>(levels.as_chunks_mut().0),
    }
}

fn equalize_pixels<const C: usize>(pixels: &mut [[u8; C]]) {
    let mut counts = [[0; 256]; C];
    for pixel in &*pixels {
        counts.iter_mut().zip(pixel).for_each(|(counts, &level)| counts[usize::from(level)] += 1);
    }
    let tables = counts.map(|counts| equalizing_table(&counts, pixels.len()));
    for pixel in pixels {
        *pixel = array::from_fn(|channel| tables[channel][usize::from(pixel[channel])]);
    }
}

fn equalizing_table(counts: &[usize; 256], pixels: usize) -> [u8; 256] {
    // The pixels that each new level gets. Those of the highest level are left out, as in Pillow.
    let share = (pixels - counts.iter().rfind(|&&count| count > 0).unwrap_or(&0)) / 255;
    let mut below = share / 2;
    array::from_fn(|level| {
        let new = below.checked_div(share).unwrap_or(level);
        below += counts[level];
        new.min(255) as u8
    })
}

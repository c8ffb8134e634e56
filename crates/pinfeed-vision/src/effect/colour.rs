//! Brightness, contrast, saturation, hue and grey.

use super::level::{least, most, round_down};
use crate::pixels::View;

#[inline(always)]
pub fn map_levels(levels: &mut [u8], map: impl Fn(u8) -> u8) {
    for level in levels {
        *level = map(*level);
    }
}

/// Multiplies each level's distance from `pivot` by `factor`.
#[inline(always)]
pub fn scale_from(levels: &mut [u8], pivot: f32, factor: f32) {
    map_levels(levels, |level| scaled(level, pivot, factor));
}

#[inline(always)]
fn scaled(level: u8, pivot: f32, factor: f32) -> u8 {
    round_down(pivot + (f32::from(level) - pivot) * factor)
}

/// With torchvision's weights, which add up to just under 1.
#[inline(always)]
fn grey(pixel: &[u8; 3]) -> u8 {
    round_down(0.2989 * f32::from(pixel[0]) + 0.587 * f32::from(pixel[1]) + 0.114 * f32::from(pixel[2]))
}

#[inline(always)]
pub fn mean_grey(levels: &[u8], channels: usize) -> f32 {
    let mut total = 0;
    // In parts whose sum fits in a `u32`, of which a vector holds twice as many.
    for part in levels.chunks(channels << 16) {
        let mut sum = 0;
        if channels == 1 {
            part.iter().for_each(|&level| sum += u32::from(level));
        } else {
            for pixel in part.as_chunks().0 {
                sum += u32::from(grey(pixel));
            }
        }
        total += u64::from(sum);
    }
    (total as f64 / (levels.len() / channels) as f64) as f32
}

#[inline(always)]
pub fn saturate(levels: &mut [u8], factor: f32) {
    for pixel in levels.as_chunks_mut().0 {
        let pivot = f32::from(grey(pixel));
        scale_from(pixel, pivot, factor);
    }
}

/// Turns each pixel round the colour wheel by a share of a circle from -0.5 to 0.5.
#[inline(always)]
pub fn turn_hue(levels: &mut [u8], turn: f32) {
    for pixel in levels.as_chunks_mut::<3>().0 {
        let (red, green, blue) = (f32::from(pixel[0]), f32::from(pixel[1]), f32::from(pixel[2]));
        let top = most(red, most(green, blue));
        let range = top - least(red, least(green, blue));
        // The hue is counted in sixths of a circle times the range, which saves dividing by the range.
        let of_others = if top == green { 2.0 * range + blue - red } else { 4.0 * range + red - green };
        let hue = if top == red { green - blue } else { of_others } + 6.0 * turn * range;
        *pixel = [
            at_hue(hue, top, range),
            at_hue(hue - 2.0 * range, top, range),
            at_hue(hue - 4.0 * range, top, range),
        ];
    }
}

/// A channel's level, at `hue` from its own: the top within one sixth, and the bottom beyond two.
#[inline(always)]
fn at_hue(hue: f32, top: f32, range: f32) -> u8 {
    let distance = least(hue.abs(), (hue.abs() - 6.0 * range).abs());
    // torchvision goes through floats from 0 to 1, and comes back by a factor of 255.999.
    round_down((top - most(0.0, least(range, distance - range))) * (255.999 / 255.0))
}

#[inline(always)]
pub fn to_grey(input: View<'_>, out: &mut [u8], channels: usize) {
    for (from, to) in input.rows().zip(out.chunks_exact_mut(input.width * channels)) {
        if input.channels == 1 {
            to.as_chunks_mut().0.iter_mut().zip(from).for_each(|(to, &level)| *to = [level; 3]);
        } else if channels == 1 {
            for (to, pixel) in to.iter_mut().zip(from.as_chunks().0) {
                *to = grey(pixel);
            }
        } else {
            for (to, pixel) in to.as_chunks_mut::<3>().0.iter_mut().zip(from.as_chunks().0) {
                let level = grey(pixel);
                (to[0], to[1], to[2]) = (level, level, level);
            }
        }
    }
}

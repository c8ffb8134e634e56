//! Brings a component to full size: by libjpeg's triangle filter with its very roundings, or by repeating samples.
//!
//! A pixel takes 3/4 of its own sample and 1/4 of the next nearest, along each halved axis. The loops
//! are plain, and the compiler vectorises them for each instruction set.

use std::ops::Range;

use super::planes::{GROUP, Planes};
use crate::{crop::Crop, header::Frame};

/// Scratch space for one component's line.
#[derive(Default)]
pub struct Upsampler {
    /// Four times each sample after the vertical filter, with one more at either end.
    sums: Vec<u16>,
    pixels: Vec<[u8; 2]>,
}

impl Upsampler {
    /// A component's value for each pixel of the crop on line `y`.
    #[inline(always)]
    pub fn line<'a>(
        &'a mut self,
        frame: &Frame,
        crop: &Crop,
        planes: &'a Planes,
        component: usize,
        y: usize,
    ) -> &'a [u8] {
        let (left, (across, down)) =
            (frame.mcu_width * crop.columns.start, frame.components()[component].stretch);
        let x = crop.x.start - left..crop.x.end - left;
        if (across, down) == (1, 1) {
            return &planes.line(component, y)[x];
        }
        // libjpeg filters only what is halved, and neither a line of one or two samples nor at an eighth.
        if across.max(down) > 2 || (across == 2 && frame.width <= 4) || frame.reduction == 8 {
            return self.repeat(planes.line(component, y / down), across, x);
        }
        let (near, far) = source_lines(frame, down, y);
        let (near, far) = (planes.line(component, near), planes.line(component, far));
        if across == 1 {
            return self.double_height(&near[x.start..], &far[x.start..], x.len(), 1 + (y % 2) as u16);
        }
        // Samples past the picture's edge are padding, and the filter repeats the last true one instead.
        let samples = (frame.mcu_width * crop.columns.len()).min(frame.width - left).div_ceil(2);
        self.double_width(near, far, samples, x, if down == 1 { [4, 8] } else { [8, 7] })
    }

    fn repeat(&mut self, line: &[u8], times: usize, x: Range<usize>) -> &[u8] {
        let pixels = room(&mut self.pixels, x.end.div_ceil(2)).as_flattened_mut();
        pixels.chunks_mut(times).zip(line).for_each(|(pixels, &sample)| pixels.fill(sample));
        &pixels[x]
    }

    #[inline(always)]
    fn double_height(&mut self, near: &[u8], far: &[u8], len: usize, rounding: u16) -> &[u8] {
        let pixels = room(&mut self.pixels, len.next_multiple_of(GROUP) / 2).as_flattened_mut();
        for ((pixel, &near), &far) in pixels.iter_mut().zip(near).zip(far) {
            *pixel = ((3 * u16::from(near) + u16::from(far) + rounding) >> 2) as u8;
        }
        &pixels[..len]
    }

    /// `rounding` is for even and for odd pixels.
    #[inline(always)]
    fn double_width(
        &mut self,
        near: &[u8],
        far: &[u8],
        samples: usize,
        x: Range<usize>,
        rounding: [u16; 2],
    ) -> &[u8] {
        let len = samples.next_multiple_of(GROUP);
        let sums = room(&mut self.sums, len + 2);
        for ((sum, &near), &far) in sums[1..=len].iter_mut().zip(near).zip(far) {
            *sum = 3 * u16::from(near) + u16::from(far);
        }
        (sums[0], sums[samples + 1]) = (sums[1], sums[samples]);
        let pixels = room(&mut self.pixels, len);
        for (((pair, &before), &own), &after) in pixels.iter_mut().zip(&*sums).zip(&sums[1..]).zip(&sums[2..])
        {
            let (even, odd) = ((3 * own + before + rounding[0]) >> 4, (3 * own + after + rounding[1]) >> 4);
            *pair = (even | odd << 8).to_le_bytes();
        }
        &pixels.as_flattened()[x]
    }
}

/// The line of samples that holds pixel line `y`, and the next nearest.
#[inline(always)]
fn source_lines(frame: &Frame, down: usize, y: usize) -> (usize, usize) {
    match (down, y % 2) {
        (1, _) => (y, y),
        (_, 0) => (y / 2, (y / 2).saturating_sub(1)),
        _ => (y / 2, (y + 1).min(frame.height - 1) / 2),
    }
}

#[inline(always)]
fn room<T: Copy + Default>(scratch: &mut Vec<T>, len: usize) -> &mut [T] {
    if scratch.len() < len {
        scratch.resize(len, T::default());
    }
    &mut scratch[..len]
}

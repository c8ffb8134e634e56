//! A picture's value at any place, on any processor. This defines the result.

use std::array;

use super::places::POINT;
use crate::pixels::View;

const HALF: i64 = 1 << (POINT - 1);

/// The bits of a bilinear weight along one axis. Two weights and a level fit in an `i32`.
pub const WEIGHT_BITS: i32 = 11;

/// The pixel whose centre is at or before `place`, and the bilinear weight of the next.
#[inline(always)]
pub fn split(place: i64) -> (i64, i32) {
    let dropped = POINT - WEIGHT_BITS as u32;
    let from_centre = place - HALF + (1 << (dropped - 1));
    (from_centre >> POINT, (from_centre as u32 >> dropped) as i32)
}

/// What is added to a bilinear sum before its fraction is dropped.
pub const fn rounding(is_pillows: bool) -> i32 {
    if is_pillows { 0 } else { 1 << (2 * WEIGHT_BITS - 1) }
}

/// Pixels of `C` channels, with `fill` all around them.
pub struct Picture<'a, const C: usize> {
    pub input: View<'a>,
    pub fill: [u8; C],
}

impl<const C: usize> Picture<'_, C> {
    /// Whether `columns` by `rows` pixels from this corner are inside.
    #[inline(always)]
    pub fn holds(&self, (x, y): (i64, i64), columns: usize, rows: usize) -> bool {
        let starts = |len: usize, run| (len + 1).saturating_sub(run) as u64;
        (x as u64) < starts(self.input.width, columns) && (y as u64) < starts(self.input.height, rows)
    }

    #[inline(always)]
    pub fn pixel(&self, x: i64, y: i64) -> [u8; C] {
        if self.holds((x, y), 1, 1) { self.input.bytes_at(x as usize, y as usize) } else { self.fill }
    }

    /// torchvision's on tensors, or else `PILLOW`'s, whose edges are those of [`bicubic`](Self::bicubic).
    #[inline(always)]
    pub fn bilinear<const PILLOW: bool>(&self, mut x: i64, mut y: i64) -> [u8; C] {
        if PILLOW {
            if !self.holds((x >> POINT, y >> POINT), 1, 1) {
                return self.fill;
            }
            let between_centres = |place: i64, len: usize| place.clamp(HALF, ((len as i64) << POINT) - HALF);
            (x, y) = (between_centres(x, self.input.width), between_centres(y, self.input.height));
        }
        let ((left, across), (top, down)) = (split(x), split(y));
        if !(-1..self.input.width as i64).contains(&left) || !(-1..self.input.height as i64).contains(&top) {
            return self.fill;
        }
        let (a, b) = (self.pixel(left, top), self.pixel(left + 1, top));
        let (c, d) = (self.pixel(left, top + 1), self.pixel(left + 1, top + 1));
        let between = |from: i32, to: i32, weight: i32| (from << WEIGHT_BITS) + (to - from) * weight;
        array::from_fn(|at| {
            let (upper, lower) =
                (between(a[at].into(), b[at].into(), across), between(c[at].into(), d[at].into(), across));
            ((between(upper, lower, down) + rounding(PILLOW)) >> (2 * WEIGHT_BITS)) as u8
        })
    }

    /// Pillow's, as torchvision has none for tensors: edge pixels repeat, and the fill starts sharply.
    #[inline(always)]
    pub fn bicubic(&self, x: i64, y: i64) -> [u8; C] {
        if !self.holds((x >> POINT, y >> POINT), 1, 1) {
            return self.fill;
        }
        let ((columns, across), (rows, down)) =
            (cubic_taps(x, self.input.width), cubic_taps(y, self.input.height));
        let mut sums = [0; C];
        for (y, down) in rows.into_iter().zip(down) {
            let (pixels, mut row) = (self.input.row(y).as_chunks::<C>().0, [0; C]);
            for (x, across) in columns.into_iter().zip(across) {
                row.iter_mut().zip(&pixels[x]).for_each(|(sum, &level)| *sum += across * i64::from(level));
            }
            sums.iter_mut().zip(row).for_each(|(sum, row)| *sum += down * row);
        }
        // Pillow rounds down.
        sums.map(|sum| (sum >> (2 * CUBIC_BITS)).clamp(0, 255) as u8)
    }
}

const CUBIC_BITS: u32 = 20;

/// The four pixels around `place`, and their weights in Keys' cubic with a slope of -1, which sum to exactly 1.
#[inline(always)]
fn cubic_taps(place: i64, len: usize) -> ([usize; 4], [i64; 4]) {
    let pixel = |tap: i64| (((place - HALF) >> POINT) + tap).clamp(0, len as i64 - 1) as usize;
    let t = i64::from((place - HALF) as u32 >> (POINT - CUBIC_BITS));
    let square = (t * t) >> CUBIC_BITS;
    let cube = (square * t) >> CUBIC_BITS;
    let weights =
        [2 * square - t - cube, (1 << CUBIC_BITS) - 2 * square + cube, t + square - cube, cube - square];
    ([pixel(-1), pixel(0), pixel(1), pixel(2)], weights)
}

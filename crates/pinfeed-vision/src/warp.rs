//! Rotations, shears and other affine maps, which keep a picture's size.

use std::array;

use crate::geometry::Matrix;
use crate::pixels::View;
use crate::resize::{Interpolation, cubic};

/// Places are fixed-point numbers with this many bits after the point.
const POINT: u32 = 32;
const HALF: i64 = 1 << (POINT - 1);

/// No pixel is fetched from further away than this, so places and their steps fit in an `i64`.
const REACH: f64 = (1 << 29) as f64;

/// The bits of a bilinear weight along one axis. Two weights and a level fit in a `u32`.
const WEIGHT_BITS: u32 = 11;

#[derive(Clone, Copy)]
pub struct Warp {
    /// From the input to the output.
    pub matrix: Matrix,
    pub interpolation: Interpolation,
    pub fill: [u8; 3],
}

impl Warp {
    /// Whether it can be applied to a picture of this size.
    pub fn is_in_reach(&self, height: usize, width: usize) -> bool {
        let corners = self.matrix.inverse().corners([[0.0, width as f64], [0.0, height as f64]]);
        corners.as_flattened().iter().all(|place| place.abs() < REACH)
    }

    /// Sets `out`, which has the size of `input`.
    pub fn apply(&self, input: View<'_>, out: &mut [u8]) {
        match input.channels {
            1 => self.apply_to(Picture { input, fill: [self.fill[0]] }, out),
            _ => self.apply_to(Picture { input, fill: self.fill }, out),
        }
    }

    fn apply_to<const C: usize>(&self, picture: Picture<'_, C>, out: &mut [u8]) {
        let rows = out.as_chunks_mut().0.chunks_exact_mut(picture.input.width);
        match self.interpolation {
            Interpolation::Bilinear => self.sample(rows, |x, y| picture.bilinear(x, y)),
            Interpolation::Bicubic => self.sample(rows, |x, y| picture.bicubic(x, y)),
            _ => self.sample(rows, |x, y| picture.pixel(x >> POINT, y >> POINT)),
        }
    }

    /// Sets each pixel to `value` at the place in the input that its centre comes from.
    #[inline]
    fn sample<'a, P: 'a>(&self, rows: impl Iterator<Item = &'a mut [P]>, value: impl Fn(i64, i64) -> P) {
        let fixed = |place: f64| libm::rint(place * (1u64 << POINT) as f64) as i64;
        let inverse = self.matrix.inverse();
        let [step_x, step_y] = inverse.0.map(|row| fixed(row[0]));
        for (number, row) in rows.enumerate() {
            let [mut x, mut y] = inverse.apply([0.5, number as f64 + 0.5]).map(fixed);
            for pixel in row {
                *pixel = value(x, y);
                (x, y) = (x + step_x, y + step_y);
            }
        }
    }
}

/// Pixels of `C` channels, with `fill` all around them.
struct Picture<'a, const C: usize> {
    input: View<'a>,
    fill: [u8; C],
}

impl<const C: usize> Picture<'_, C> {
    /// Whether the square of `side` pixels from this corner is inside.
    #[inline]
    fn holds(&self, x: i64, y: i64, side: usize) -> bool {
        let starts = |len: usize| (len + 1).saturating_sub(side) as u64;
        (x as u64) < starts(self.input.width) && (y as u64) < starts(self.input.height)
    }

    #[inline]
    fn pixel(&self, x: i64, y: i64) -> [u8; C] {
        if self.holds(x, y, 1) { self.input.run::<C, 1>(x as usize, y as usize)[0] } else { self.fill }
    }

    #[inline]
    fn bilinear(&self, x: i64, y: i64) -> [u8; C] {
        let rounding = 1 << (POINT - WEIGHT_BITS - 1);
        let (x, y) = (x - HALF + rounding, y - HALF + rounding);
        let (left, top) = (x >> POINT, y >> POINT);
        let [upper, lower] = if self.holds(left, top, 2) {
            [top, top + 1].map(|y| self.input.run::<C, 2>(left as usize, y as usize))
        } else if (-1..self.input.width as i64).contains(&left)
            && (-1..self.input.height as i64).contains(&top)
        {
            [top, top + 1].map(|y| [self.pixel(left, y), self.pixel(left + 1, y)])
        } else {
            return self.fill;
        };
        let between = |from: i32, to: i32, place: i64| {
            (from << WEIGHT_BITS) + (to - from) * (place as u32 >> (POINT - WEIGHT_BITS)) as i32
        };
        array::from_fn(|channel| {
            let [upper, lower] =
                [upper, lower].map(|[a, b]| between(a[channel].into(), b[channel].into(), x));
            ((between(upper, lower, y) + (1 << (2 * WEIGHT_BITS - 1))) >> (2 * WEIGHT_BITS)) as u8
        })
    }

    /// Pillow's, as torchvision has none for tensors: edge pixels repeat, and the fill starts sharply.
    fn bicubic(&self, x: i64, y: i64) -> [u8; C] {
        if !self.holds(x >> POINT, y >> POINT, 1) {
            return self.fill;
        }
        let taps = |place: i64, len: usize| {
            let (pixel, fraction) =
                ((place - HALF) >> POINT, f64::from((place - HALF) as u32) / (2 * HALF) as f64);
            [-1, 0, 1, 2].map(|tap| {
                (
                    (pixel + tap).clamp(0, len as i64 - 1) as usize,
                    cubic((tap as f64 - fraction).abs(), -1.0) as f32,
                )
            })
        };
        let (columns, mut sums) = (taps(x, self.input.width), [0.0; C]);
        for (y, down) in taps(y, self.input.height) {
            for (x, across) in columns {
                let [pixel] = self.input.run::<C, 1>(x, y);
                sums.iter_mut().zip(pixel).for_each(|(sum, level)| *sum += down * across * f32::from(level));
            }
        }
        // Pillow rounds down. The small addition keeps a flat area flat.
        sums.map(|sum| (sum + 0.001) as u8)
    }
}

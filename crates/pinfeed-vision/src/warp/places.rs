//! The place in the input that each pixel of the output shows.

use crate::geometry::{Homography, Matrix};

/// Places are fixed-point numbers with this many bits after the point.
pub const POINT: u32 = 32;

const ONE: f64 = (1u64 << POINT) as f64;

/// No pixel is fetched from further away than this, so places and their steps fit in an `i64`.
pub const REACH: f64 = (1 << 29) as f64;

/// A map from the input to the output.
pub trait Places: Copy {
    /// Sets each pixel to `value` at the place in the input that this map takes to its centre.
    fn sample<'a, P: 'a>(self, rows: impl Iterator<Item = &'a mut [P]>, value: impl Fn(i64, i64) -> P);
}

impl Places for Matrix {
    #[inline(always)]
    fn sample<'a, P: 'a>(self, rows: impl Iterator<Item = &'a mut [P]>, value: impl Fn(i64, i64) -> P) {
        let fixed = |place: f64| libm::rint(place * ONE) as i64;
        let inverse = self.inverse();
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

impl Places for Homography {
    #[inline(always)]
    fn sample<'a, P: 'a>(self, rows: impl Iterator<Item = &'a mut [P]>, value: impl Fn(i64, i64) -> P) {
        // Near the horizon a place is out of reach, or not a number.
        let fixed = |place: f64| (if place.abs() < REACH { place } else { -REACH } * ONE + 0.5) as i64;
        let inverse = self.inverse();
        for (top, row) in (0u32..).zip(rows) {
            for (left, pixel) in (0u32..).zip(row) {
                let [x, y] = inverse.apply([f64::from(left) + 0.5, f64::from(top) + 0.5]);
                *pixel = value(fixed(x), fixed(y));
            }
        }
    }
}

//! Rotations, shears and other affine maps, which keep a picture's size.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod picture;

use picture::Picture;

use crate::geometry::Matrix;
use crate::pixels::View;
use crate::resize::Interpolation;

/// Places are fixed-point numbers with this many bits after the point.
const POINT: u32 = 32;

/// No pixel is fetched from further away than this, so places and their steps fit in an `i64`.
const REACH: f64 = (1 << 29) as f64;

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
        #[cfg(target_arch = "x86_64")]
        if (self.interpolation, input.channels) == (Interpolation::Bilinear, 3)
            && is_x86_feature_detected!("avx2")
        {
            // SAFETY: the processor has AVX2, as was just checked.
            return unsafe { avx2::bilinear(self, Picture { input, fill: self.fill }, out) };
        }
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
    #[inline(always)]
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

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bytes() {
        let rng = &mut Rng::new(0);
        for _ in 0..300 {
            let (height, width) = (1 + rng.below(30), 1 + rng.below(30));
            let levels: Vec<u8> = (0..height * width * 3).map(|_| rng.next_u64() as u8).collect();
            let input = View::packed(&levels, height, width, 3);
            let matrix = Matrix::clockwise(rng.uniform(0.0..360.0)).about([width as f64 / 2.0, 7.3]);
            let warp = Warp { matrix, interpolation: Interpolation::Bilinear, fill: [9, 90, 200] };
            let [mut best, mut portable] = [1, 2].map(|old| vec![old; levels.len()]);
            warp.apply(input, &mut best);
            warp.apply_to(Picture { input, fill: warp.fill }, &mut portable);
            assert!(best == portable, "{matrix:?}");
        }
    }
}

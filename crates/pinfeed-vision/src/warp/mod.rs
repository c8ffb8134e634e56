//! Rotations, shears and other affine maps, which keep a picture's size.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod picture;

use picture::{POINT, Picture, sample};

use crate::geometry::Matrix;
use crate::pixels::View;
use crate::resize::Interpolation;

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
            return unsafe { avx2::bilinear(self.matrix, Picture { input, fill: self.fill }, out) };
        }
        match input.channels {
            1 => self.apply_to(Picture { input, fill: [self.fill[0]] }, out),
            _ => self.apply_to(Picture { input, fill: self.fill }, out),
        }
    }

    fn apply_to<const C: usize>(&self, picture: Picture<'_, C>, out: &mut [u8]) {
        let rows = out.as_chunks_mut().0.chunks_exact_mut(picture.input.width);
        match self.interpolation {
            Interpolation::Bilinear => sample(self.matrix, rows, |x, y| picture.bilinear(x, y)),
            Interpolation::Bicubic => sample(self.matrix, rows, |x, y| picture.bicubic(x, y)),
            _ => sample(self.matrix, rows, |x, y| picture.pixel(x >> POINT, y >> POINT)),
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

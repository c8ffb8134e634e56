//! Affine maps and changes of perspective, which keep a picture's size.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod picture;
mod places;

use picture::Picture;
use pinfeed_simd::InstructionSet;
use places::{POINT, Places, REACH};

use crate::geometry::{Homography, Matrix};
use crate::pixels::View;
use crate::resize::Interpolation;

#[derive(Clone, Copy)]
pub struct Warp {
    pub map: Map,
    pub sampler: Sampler,
    pub fill: [u8; 3],
}

/// From the input to the output.
#[derive(Clone, Copy)]
pub enum Map {
    /// It must be [in reach](is_in_reach).
    Affine(Matrix),
    Perspective(Homography),
}

impl Map {
    pub fn apply(&self, point: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Affine(matrix) => matrix.apply(point),
            Self::Perspective(homography) => homography.apply(point),
        }
    }

    /// Whether it makes a mirror image of what is around `[x, y]`.
    pub fn mirrors(&self, [x, y]: [f64; 2]) -> bool {
        let [origin, right, down] = [[x, y], [x + 0.5, y], [x, y + 0.5]].map(|point| self.apply(point));
        (right[0] - origin[0]) * (down[1] - origin[1]) < (right[1] - origin[1]) * (down[0] - origin[0])
    }
}

/// How a value is computed from the pixels around its place.
#[derive(Clone, Copy, PartialEq)]
pub enum Sampler {
    Nearest,
    /// As torchvision's on tensors: the outermost pixels fade into the fill.
    Bilinear,
    /// The fill starts sharply, and levels round down.
    PillowBilinear,
    Bicubic,
}

impl From<Interpolation> for Sampler {
    fn from(interpolation: Interpolation) -> Self {
        match interpolation {
            Interpolation::Nearest | Interpolation::NearestExact => Self::Nearest,
            Interpolation::Bilinear => Self::Bilinear,
            Interpolation::Bicubic => Self::Bicubic,
        }
    }
}

/// Whether `matrix` can be applied to a picture of this size.
pub fn is_in_reach(matrix: Matrix, height: usize, width: usize) -> bool {
    let corners = matrix.inverse().corners([[0.0, width as f64], [0.0, height as f64]]);
    corners.as_flattened().iter().all(|place| place.abs() < REACH)
}

impl Warp {
    /// Sets `out`, which has the size of `input`.
    pub fn apply(&self, input: View<'_>, out: &mut [u8]) {
        let set = InstructionSet::best();
        match self.map {
            Map::Affine(matrix) => self.apply_at(set, matrix, input, out),
            Map::Perspective(homography) => self.apply_at(set, homography, input, out),
        }
    }

    /// Sets each place of `rows` to the `value` of the column and the row that the nearest sampler takes.
    pub fn pick<'a, T: 'a>(&self, rows: impl Iterator<Item = &'a mut [T]>, value: impl Fn(i64, i64) -> T) {
        let at = |x: i64, y: i64| value(x >> POINT, y >> POINT);
        match self.map {
            Map::Affine(matrix) => matrix.sample(rows, at),
            Map::Perspective(homography) => homography.sample(rows, at),
        }
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn apply_at(&self, set: InstructionSet, places: impl Places, input: View<'_>, out: &mut [u8]) {
        let picture = Picture { input, fill: self.fill };
        #[cfg(target_arch = "x86_64")]
        if input.channels == 3 && set.has_avx2() {
            match self.sampler {
                // SAFETY: the processor has AVX2, as was just checked.
                Sampler::Bilinear => return unsafe { avx2::bilinear::<false>(places, picture, out) },
                // SAFETY: as above.
                Sampler::PillowBilinear => return unsafe { avx2::bilinear::<true>(places, picture, out) },
                Sampler::Nearest | Sampler::Bicubic => {}
            }
        }
        match input.channels {
            1 => self.apply_to(places, Picture { input, fill: [self.fill[0]] }, out),
            _ => self.apply_to(places, picture, out),
        }
    }

    fn apply_to<const C: usize>(&self, places: impl Places, picture: Picture<'_, C>, out: &mut [u8]) {
        let rows = out.as_chunks_mut().0.chunks_exact_mut(picture.input.width);
        match self.sampler {
            Sampler::Nearest => places.sample(rows, |x, y| picture.pixel(x >> POINT, y >> POINT)),
            Sampler::Bilinear => places.sample(rows, |x, y| picture.bilinear::<false>(x, y)),
            Sampler::PillowBilinear => places.sample(rows, |x, y| picture.bilinear::<true>(x, y)),
            Sampler::Bicubic => places.sample(rows, |x, y| picture.bicubic(x, y)),
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    /// Only x86-64 has a kernel of its own.
    #[test]
    fn every_instruction_set_gives_the_same_bytes() {
        let rng = &mut Rng::new(0);
        for sampler in [Sampler::Bilinear, Sampler::PillowBilinear].repeat(300) {
            let (height, width) = (1 + rng.below(30), 1 + rng.below(30));
            let levels: Vec<u8> = (0..height * width * 3).map(|_| rng.next_u64() as u8).collect();
            let input = View::packed(&levels, height, width, 3);
            let matrix = Matrix::clockwise(rng.uniform(0.0..360.0)).about([width as f64 / 2.0, 7.3]);
            let warp = Warp { map: Map::Affine(matrix), sampler, fill: [9, 90, 200] };
            let mut portable = vec![1; levels.len()];
            warp.apply_to(matrix, Picture { input, fill: warp.fill }, &mut portable);
            for set in InstructionSet::available() {
                let mut out = vec![2; levels.len()];
                warp.apply_at(set, matrix, input, &mut out);
                assert!(out == portable, "{set}, {matrix:?}");
            }
        }
    }
}

//! The bilinear warp of RGB pixels in AVX2, with a pixel's channels side by side in a vector.

use std::arch::x86_64::*;

use super::picture::{Picture, WEIGHT_BITS, rounding, split};
use super::places::Places;

#[target_feature(enable = "avx2")]
pub fn bilinear<const PILLOW: bool>(places: impl Places, picture: Picture<'_, 3>, out: &mut [u8]) {
    // Makes the words r0 r1 g0 g1 b0 b1 0 0 of two pixels.
    let spread = _mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1);
    let offset = _mm_set1_epi32(rounding(PILLOW));
    places.sample(out.as_chunks_mut().0.chunks_exact_mut(picture.input.width), |x, y| {
        let ((left, across), (top, down)) = (split(x), split(y));
        // Eight bytes reach into a third pixel.
        if !picture.holds((left, top), 3, 2) {
            return picture.bilinear::<PILLOW>(x, y);
        }
        let across = _mm_set1_epi32((across << 16) | ((1 << WEIGHT_BITS) - across));
        let row = |y: i64| {
            let pixels =
                _mm_cvtsi64_si128(i64::from_le_bytes(picture.input.bytes_at(left as usize, y as usize)));
            _mm_madd_epi16(_mm_shuffle_epi8(pixels, spread), across)
        };
        let (upper, lower) = (row(top), row(top + 1));
        let moved = _mm_mullo_epi32(_mm_sub_epi32(lower, upper), _mm_set1_epi32(down));
        let sums = _mm_add_epi32(_mm_add_epi32(_mm_slli_epi32::<WEIGHT_BITS>(upper), offset), moved);
        let levels = _mm_srli_epi32::<{ 2 * WEIGHT_BITS }>(sums);
        let [red, green, blue, _] =
            _mm_cvtsi128_si32(_mm_shuffle_epi8(levels, _mm_set1_epi32(0x0008_0400))).to_le_bytes();
        [red, green, blue]
    });
}

//! The resize of RGB pixels in AVX2, two rows of the output at a time.

use std::arch::x86_64::*;
use std::array;

use bytemuck::{cast, pod_read_unaligned};

use super::taps::{PRECISION, Taps};
use crate::pixels::{self, Canvas, View};

/// How many rows of the input are asked into the cache before they are read.
const ROWS_AHEAD: usize = 4;

/// Whether the input's rows fill a vector, and the output's a group of four pixels.
pub fn takes(input: View<'_>, x: &Taps) -> bool {
    input.channels == 3 && input.width * 3 >= 32 && x.runs().len() >= 4
}

#[target_feature(enable = "avx2")]
pub fn resize(x: &Taps, y: &Taps, blended: &mut Vec<u8>, input: View<'_>, out: Canvas<'_>) {
    let row_bytes = input.width * 3;
    let columns = Columns::new(x, input.width);
    blended.resize(2 * columns.padded_bytes + 3 * x.runs().len(), 0);
    let (upper, rest) = blended.split_at_mut(columns.padded_bytes);
    let (lower, spare) = rest.split_at_mut(columns.padded_bytes);

    let mut prefetched = 0;
    let mut blend = |(first, weights): (usize, &[i16]), out: &mut [u8]| {
        while prefetched < input.height.min(first + weights.len() + ROWS_AHEAD) {
            pixels::prefetch(input.row(prefetched));
            prefetched += 1;
        }
        blend_rows(input, first, weights, &mut out[..row_bytes]);
    };
    let mut rows = y.iter().zip(out.rows());
    while let Some((taps, upper_out)) = rows.next() {
        blend(taps, upper);
        let lower_out = rows.next().map_or(&mut *spare, |(taps, out)| {
            blend(taps, lower);
            out
        });
        columns.blend([upper, lower], [upper_out, lower_out]);
    }
}

/// Whether the output's rows fill a vector.
pub fn takes_rows_first(input: View<'_>, x: &Taps) -> bool {
    input.channels == 3 && x.runs().len() * 3 >= 32
}

#[target_feature(enable = "avx2")]
pub fn resize_rows_first(
    x: &Taps,
    y: &Taps,
    padded: &mut Vec<u8>,
    input: View<'_>,
    between: &mut [u8],
    out: Canvas<'_>,
) {
    let (columns, width) = (Columns::new(x, input.width), x.runs().len());
    padded.resize(2 * columns.padded_bytes + 3 * width, 0);
    let (upper, rest) = padded.split_at_mut(columns.padded_bytes);
    let (lower, spare) = rest.split_at_mut(columns.padded_bytes);

    let mut rows = input.rows().zip(between.chunks_exact_mut(3 * width));
    while let Some((row, upper_out)) = rows.next() {
        upper[..row.len()].copy_from_slice(row);
        let lower_out = rows.next().map_or(&mut *spare, |(row, out)| {
            lower[..row.len()].copy_from_slice(row);
            out
        });
        columns.blend([upper, lower], [upper_out, lower_out]);
    }
    let between = View::packed(between, input.height, width, 3);
    for (out, (first, weights)) in out.rows().zip(y.iter()) {
        blend_rows(between, first, weights, out);
    }
}

/// Sets `out`, of at least 32 bytes, to the weighted sum of the rows of `input` from `first` on.
#[inline]
#[target_feature(enable = "avx2")]
fn blend_rows(input: View<'_>, first: usize, weights: &[i16], out: &mut [u8]) {
    let len = out.len();
    // An odd tap is paired with itself, at no weight.
    let pair = |pair: usize| {
        let (tap, next) = (2 * pair, (2 * pair + 1).min(weights.len() - 1));
        let both = [weights[tap], if next > tap { weights[next] } else { 0 }];
        ([&input.row(first + tap)[..len], &input.row(first + next)[..len]], _mm256_set1_epi32(cast(both)))
    };
    match weights.len().div_ceil(2) {
        1 => sum_pairs(1, fixed::<1, _>(pair), out),
        2 => sum_pairs(2, fixed::<2, _>(pair), out),
        3 => sum_pairs(3, fixed::<3, _>(pair), out),
        pairs => sum_pairs(pairs, pair, out),
    }
}

/// Computes the first `N` values once. With their number known, they stay in registers.
#[inline(always)]
fn fixed<const N: usize, T: Copy>(value: impl Fn(usize) -> T) -> impl Fn(usize) -> T {
    let values: [T; N] = array::from_fn(value);
    move |place| values[place]
}

#[inline]
#[target_feature(enable = "avx2")]
fn sum_pairs<'a>(pairs: usize, pair: impl Fn(usize) -> ([&'a [u8]; 2], __m256i), out: &mut [u8]) {
    let zero = _mm256_setzero_si256();
    let last = out.len() - 32;
    for at in (0..last + 32).step_by(32) {
        // The last vector overlaps the one before it.
        let at = at.min(last);
        let mut sums = [_mm256_set1_epi32(1 << (PRECISION - 1)); 4];
        for (rows, weights) in (0..pairs).map(&pair) {
            let (a, b) =
                (pod_read_unaligned(&rows[0][at..at + 32]), pod_read_unaligned(&rows[1][at..at + 32]));
            let (low, high) = (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b));
            let levels = [
                _mm256_unpacklo_epi8(low, zero),
                _mm256_unpackhi_epi8(low, zero),
                _mm256_unpacklo_epi8(high, zero),
                _mm256_unpackhi_epi8(high, zero),
            ];
            for (sum, levels) in sums.iter_mut().zip(levels) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(levels, weights));
            }
        }
        out[at..at + 32].copy_from_slice(&cast::<_, [u8; 32]>(to_levels(sums)));
    }
}

/// The pass along rows. Each half of a vector works on one of two rows, with the same weights.
struct Columns<'a> {
    taps: &'a Taps,
    /// A row this long holds every byte that any pixel loads, those with no weight included.
    padded_bytes: usize,
}

impl<'a> Columns<'a> {
    fn new(taps: &'a Taps, width: usize) -> Self {
        assert!(taps.runs().iter().all(|run| (run.start as usize) < width));
        Self { taps, padded_bytes: 3 * (width + taps.stride()) + 16 }
    }

    #[target_feature(enable = "avx2")]
    fn blend(&self, rows: [&[u8]; 2], outs: [&mut [u8]; 2]) {
        // With the number of pairs known, the compiler unrolls the loop over them.
        match self.taps.stride() / 2 {
            1 => self.blend_pairs::<1>(rows, outs),
            2 => self.blend_pairs::<2>(rows, outs),
            3 => self.blend_pairs::<3>(rows, outs),
            _ => self.blend_pairs::<0>(rows, outs),
        }
    }

    /// `PAIRS` is half the stride of the taps, or 0 for any.
    #[target_feature(enable = "avx2")]
    fn blend_pairs<const PAIRS: usize>(
        &self,
        [upper, lower]: [&[u8]; 2],
        [upper_out, lower_out]: [&mut [u8]; 2],
    ) {
        assert!(upper.len() >= self.padded_bytes && lower.len() >= self.padded_bytes);
        let pairs = if PAIRS == 0 { self.taps.stride() / 2 } else { PAIRS };
        let (runs, weights) = (self.taps.runs(), self.taps.weights().as_chunks::<2>().0);
        // Each makes the words r0 r1 g0 g1 b0 b1 0 0, of the first two pixels or of the next two.
        let spread = [
            _mm256_broadcastsi128_si256(_mm_setr_epi8(
                0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1,
            )),
            _mm256_broadcastsi128_si256(_mm_setr_epi8(
                6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1,
            )),
        ];
        let close_gaps = _mm256_broadcastsi128_si256(_mm_setr_epi8(
            0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1,
        ));

        let last = runs.len() - 4;
        for x in (0..runs.len()).step_by(4) {
            // The last group overlaps the one before it.
            let x = x.min(last);
            let (runs, weights) = (&runs[x..x + 4], &weights[x * pairs..][..4 * pairs]);
            let mut sums = [_mm256_set1_epi32(1 << (PRECISION - 1)); 4];
            for pair in 0..pairs {
                for pixel in 0..4 {
                    let at = 3 * runs[pixel].start as usize + 12 * (pair / 2);
                    // SAFETY: every run starts inside the width, as `new` checked, and `12 * (pair / 2)` is
                    // under three times the stride. So the 16 bytes end within `padded_bytes`.
                    let both = unsafe {
                        _mm256_loadu2_m128i(lower.as_ptr().add(at).cast(), upper.as_ptr().add(at).cast())
                    };
                    let levels = _mm256_shuffle_epi8(both, spread[pair % 2]);
                    let weights = _mm256_set1_epi32(cast(weights[pixel * pairs + pair]));
                    sums[pixel] = _mm256_add_epi32(sums[pixel], _mm256_madd_epi16(levels, weights));
                }
            }
            let halves: [[u8; 16]; 2] = cast(_mm256_shuffle_epi8(to_levels(sums), close_gaps));
            // A whole half is one store, and the next group covers its last four bytes.
            if x + 2 <= last {
                upper_out[3 * x..3 * x + 16].copy_from_slice(&halves[0]);
                lower_out[3 * x..3 * x + 16].copy_from_slice(&halves[1]);
            } else {
                upper_out[3 * x..3 * x + 12].copy_from_slice(&halves[0][..12]);
                lower_out[3 * x..3 * x + 12].copy_from_slice(&halves[1][..12]);
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn to_levels([a, b, c, d]: [__m256i; 4]) -> __m256i {
    let words =
        |a, b| _mm256_packs_epi32(_mm256_srai_epi32::<PRECISION>(a), _mm256_srai_epi32::<PRECISION>(b));
    _mm256_packus_epi16(words(a, b), words(c, d))
}

//! Weighted sums of rows, 32 bytes at a time.

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::resize::taps::PRECISION;

/// The bits of a weight that its fine part stands for.
const FINE_BITS: i32 = 7;
const MAX_SPLIT_PAIRS: usize = 3;

/// Weights in a coarse and a fine part of a byte each. Their sums take 16 bits and not 32, and are still exact.
#[derive(Clone, Copy)]
pub struct Split {
    /// Negated, since a byte holds -128 and not 128.
    coarse: [[i8; 2]; MAX_SPLIT_PAIRS],
    fine: [[i8; 2]; MAX_SPLIT_PAIRS],
}

impl Split {
    /// `None` if either sum could overflow.
    #[inline]
    pub fn of(weights: &[i16]) -> Option<Self> {
        let mut split = Self { coarse: [[0; 2]; _], fine: [[0; 2]; _] };
        let (mut left, mut fine_above_zero) = (0, 0);
        for (tap, &weight) in weights.iter().enumerate() {
            // What one rounding leaves goes into the next, so the coarse parts sum to 1 and the fine ones to 0.
            let coarse = (left + weight + (1 << (FINE_BITS - 1))) >> FINE_BITS;
            let fine = weight - (coarse << FINE_BITS);
            (left, fine_above_zero) = (left + fine, fine_above_zero + fine.max(0));
            if weight < 0 || tap == 2 * MAX_SPLIT_PAIRS {
                return None;
            }
            (split.coarse[tap / 2][tap % 2], split.fine[tap / 2][tap % 2]) = (-coarse as i8, fine as i8);
        }
        (fine_above_zero <= i16::MAX / 255).then_some(split)
    }
}

/// Sets `out`, of at least 32 bytes, to the weighted sum of `rows`: their bytes, and the distance between them.
#[target_feature(enable = "avx2")]
pub fn of_rows(rows: (&[u8], usize), weights: &[i16], split: Option<&Split>, out: &mut [u8]) {
    // SAFETY: this function has AVX2 enabled.
    unsafe { inlined(rows, weights, split, out) }
}

/// [`of_rows`], for a length that is known as the caller is compiled.
///
/// # Safety
///
/// The processor must have AVX2.
#[inline(always)]
pub unsafe fn inlined(
    (bytes, stride): (&[u8], usize),
    weights: &[i16],
    split: Option<&Split>,
    out: &mut [u8],
) {
    assert!(
        !weights.is_empty() && 32 <= out.len() && (weights.len() - 1) * stride + out.len() <= bytes.len()
    );
    let rows = Rows { first: bytes.as_ptr(), stride, last: weights.len() - 1 };
    // SAFETY: the caller vouches for AVX2, and the assertion for the rows.
    unsafe {
        match (split, weights.len().div_ceil(2)) {
            (Some(split), 1) => in_words::<1>(rows, split, out),
            (Some(split), 2) => in_words::<2>(rows, split, out),
            (Some(split), _) => in_words::<3>(rows, split, out),
            (None, _) => in_double_words(rows, weights, out),
        }
    }
}

#[derive(Clone, Copy)]
struct Rows {
    first: *const u8,
    stride: usize,
    last: usize,
}

impl Rows {
    /// The 32 bytes from `at` of a pair of rows, interleaved. An odd last row is paired with itself.
    ///
    /// # Safety
    ///
    /// Each row must have those bytes, and the pair's first row must exist.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn pair(self, pair: usize, at: usize) -> [__m256i; 2] {
        // SAFETY: the caller vouches for the bytes.
        let load = |row: usize| unsafe { _mm256_loadu_si256(self.first.add(row * self.stride + at).cast()) };
        let (a, b) = (load(2 * pair), load(self.last.min(2 * pair + 1)));
        [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)]
    }
}

/// Sets each 32 bytes of `out` from their place. The last overlap those before them.
#[inline(always)]
fn fill(out: &mut [u8], levels: impl Fn(usize) -> __m256i) {
    let (whole, rest) = out.as_chunks_mut::<32>();
    for (number, out) in whole.iter_mut().enumerate() {
        *out = cast(levels(32 * number));
    }
    if !rest.is_empty() {
        let at = out.len() - 32;
        out[at..].copy_from_slice(&cast::<_, [u8; 32]>(levels(at)));
    }
}

/// # Safety
///
/// There must be `PAIRS` pairs of `rows`, as long as `out`.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn in_words<const PAIRS: usize>(rows: Rows, split: &Split, out: &mut [u8]) {
    let Split { coarse, fine } = *split;
    fill(out, |at| {
        let mut sums = [[_mm256_setzero_si256(); 2]; 2];
        for pair in 0..PAIRS {
            // SAFETY: the caller vouches for the rows, and `at` is 32 bytes inside `out`.
            for (sums, levels) in sums.iter_mut().zip(unsafe { rows.pair(pair, at) }) {
                for (sum, weights) in sums.iter_mut().zip([coarse[pair], fine[pair]]) {
                    *sum = _mm256_add_epi16(
                        *sum,
                        _mm256_maddubs_epi16(levels, _mm256_set1_epi16(cast(weights))),
                    );
                }
            }
        }
        let levels = |[coarse, fine]: [__m256i; 2]| {
            let sum = _mm256_sub_epi16(_mm256_srai_epi16::<FINE_BITS>(fine), coarse);
            // A shift that rounds.
            _mm256_mulhrs_epi16(sum, _mm256_set1_epi16(1 << (15 + FINE_BITS - PRECISION)))
        };
        _mm256_packus_epi16(levels(sums[0]), levels(sums[1]))
    });
}

/// # Safety
///
/// There must be a row for each of the `weights`, as long as `out`.
#[target_feature(enable = "avx2")]
unsafe fn in_double_words(rows: Rows, weights: &[i16], out: &mut [u8]) {
    let (pairs, odd) = weights.as_chunks::<2>();
    fill(out, |at| {
        let (zero, mut sums) = (_mm256_setzero_si256(), [_mm256_set1_epi32(1 << (PRECISION - 1)); 4]);
        let mut add = |pair: usize, weights: [i16; 2]| {
            // SAFETY: the caller vouches for the rows, and `at` is 32 bytes inside `out`.
            let [low, high] = unsafe { rows.pair(pair, at) };
            let levels = [
                _mm256_unpacklo_epi8(low, zero),
                _mm256_unpackhi_epi8(low, zero),
                _mm256_unpacklo_epi8(high, zero),
                _mm256_unpackhi_epi8(high, zero),
            ];
            for (sum, levels) in sums.iter_mut().zip(levels) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(levels, _mm256_set1_epi32(cast(weights))));
            }
        };
        for (pair, &weights) in pairs.iter().enumerate() {
            add(pair, weights);
        }
        if let [weight] = *odd {
            add(pairs.len(), [weight, 0]);
        }
        let words =
            |a, b| _mm256_packs_epi32(_mm256_srai_epi32::<PRECISION>(a), _mm256_srai_epi32::<PRECISION>(b));
        _mm256_packus_epi16(words(sums[0], sums[1]), words(sums[2], sums[3]))
    });
}

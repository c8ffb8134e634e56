//! The kernels for x86-64 processors with AVX2.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::constants::{
    BASIS, BLUE_FROM_CB, Block, COLUMN_BIAS, COLUMN_SHIFT, GREEN_FROM_CB, GREEN_FROM_CR, PAIRED, RED_FROM_CR,
    ROW_BIAS, ROW_SHIFT,
};
use super::portable;
use super::reduced::{TO_2, TO_4};

#[inline]
#[target_feature(enable = "avx2")]
pub fn inverse_dct(block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
    let ([a, b, c, d], [qa, qb, qc, qd]): ([__m256i; 4], [__m256i; 4]) = (cast(*block), cast(*quantisation));
    let dequantise = |coefficients, steps| _mm256_mullo_epi16(coefficients, steps);
    let pairs = [dequantise(a, qa), dequantise(b, qb), dequantise(c, qc), dequantise(d, qd)];
    let rows = transform::<COLUMN_SHIFT>(pairs, COLUMN_BIAS);
    let [c01, c23, c45, c67] = transform::<ROW_SHIFT>(pair_columns(rows), ROW_BIAS);

    // Each half holds a square of 4 by 4 samples, column by column.
    let by_rows = cast([[0u8, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]; 2]);
    let left = _mm256_shuffle_epi8(_mm256_packus_epi16(c01, c23), by_rows);
    let right = _mm256_shuffle_epi8(_mm256_packus_epi16(c45, c67), by_rows);
    let [l0, l1, l4, l5]: [[u8; 8]; 4] = cast(_mm256_unpacklo_epi32(left, right));
    let [l2, l3, l6, l7]: [[u8; 8]; 4] = cast(_mm256_unpackhi_epi32(left, right));

    assert!(stride <= u32::MAX as usize && 7 * stride + 8 <= samples.len());
    for (y, line) in [l0, l1, l2, l3, l4, l5, l6, l7].into_iter().enumerate() {
        // SAFETY: the assertion covers the last line, and an array of bytes needs no alignment.
        unsafe { samples.as_mut_ptr().add(y * stride).cast::<[u8; 8]>().write(line) };
    }
}

/// Eight transforms side by side, from frequencies in [`PAIRED`] order. Each half of result `i` holds
/// output `2 * i` of four transforms, and then their output `2 * i + 1`.
#[inline]
#[target_feature(enable = "avx2")]
fn transform<const SHIFT: i32>(pairs: [__m256i; 4], bias: i32) -> [__m256i; 4] {
    let term = |n: usize, pair: usize| {
        _mm256_madd_epi16(
            pairs[pair],
            cast([[BASIS[n][PAIRED[2 * pair]], BASIS[n][PAIRED[2 * pair + 1]]]; 8]),
        )
    };
    let butterfly = |a, b| (_mm256_add_epi32(a, b), _mm256_sub_epi32(a, b));
    let odd = |n| _mm256_add_epi32(term(n, 2), term(n, 3));
    let narrow = |a, b| _mm256_packs_epi32(_mm256_srai_epi32::<SHIFT>(a), _mm256_srai_epi32::<SHIFT>(b));

    let bias = _mm256_set1_epi32(bias);
    let (even0, even3) = butterfly(_mm256_add_epi32(term(0, 0), bias), term(0, 1));
    let (even1, even2) = butterfly(_mm256_add_epi32(term(1, 0), bias), term(1, 1));
    let (out0, out7) = butterfly(even0, odd(0));
    let (out1, out6) = butterfly(even1, odd(1));
    let (out2, out5) = butterfly(even2, odd(2));
    let (out3, out4) = butterfly(even3, odd(3));
    [narrow(out0, out1), narrow(out2, out3), narrow(out4, out5), narrow(out6, out7)]
}

/// Transposes the first pass's rows into the second's input: one pair of columns, for all eight rows.
#[inline]
#[target_feature(enable = "avx2")]
fn pair_columns([r01, r23, r45, r67]: [__m256i; 4]) -> [__m256i; 4] {
    let first = |a, b| cast(_mm256_shuffle_ps::<0b10_00_10_00>(cast(a), cast(b)));
    let second = |a, b| cast(_mm256_shuffle_ps::<0b11_01_11_01>(cast(a), cast(b)));
    let low = |a, b| _mm256_permute2x128_si256::<0x20>(a, b);
    let high = |a, b| _mm256_permute2x128_si256::<0x31>(a, b);
    let (top_a, bottom_a) = (first(r01, r23), first(r45, r67));
    let (top_b, bottom_b) = (second(r01, r23), second(r45, r67));
    [low(top_a, bottom_a), low(top_b, bottom_b), high(top_a, bottom_a), high(top_b, bottom_b)]
}

/// To `N` samples a side, 4 or 2. All weights and sums are negated, since 16 bits hold -32768 and not 32768.
#[inline]
#[target_feature(enable = "avx2")]
pub fn reduced_dct<const N: usize>(block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
    let (down, along) = const { reduced_weights(if N == 4 { TO_4 } else { [TO_2[0]; 2] }) };
    let fraction = if N == 4 { 14 } else { 15 };
    // An output and its mirror image, from the negated sums of the even and the odd frequencies.
    let outputs = |even, odd, centre: i32, shift: i32| {
        let even = _mm256_sub_epi32(_mm256_set1_epi32((2 * centre + 1) << (shift - 1)), even);
        let scaled = |sum| _mm256_sra_epi32(sum, _mm_cvtsi32_si128(shift));
        _mm256_packs_epi32(scaled(_mm256_sub_epi32(even, odd)), scaled(_mm256_add_epi32(even, odd)))
    };

    let (coefficients, steps): ([__m256i; 4], [__m256i; 4]) = (cast(*block), cast(*quantisation));
    let term = |n: usize, pair: usize| {
        _mm256_madd_epi16(_mm256_mullo_epi16(coefficients[pair], steps[pair]), cast([down[n][pair]; 8]))
    };
    let terms = |n, pair| _mm256_add_epi32(term(n, pair), term(n, pair + 1));
    // Two lines each. The low half has their even columns, and the high half their odd ones.
    let outer = outputs(terms(0, 0), terms(0, 2), 0, fraction - 2);
    let inner = outputs(terms(1, 0), terms(1, 2), 0, fraction - 2);
    let sums =
        |weights| _mm256_hadd_epi32(_mm256_madd_epi16(outer, weights), _mm256_madd_epi16(inner, weights));
    let (a, b) = (sums(cast(along[0])), sums(cast(along[1])));
    let levels = outputs(
        _mm256_permute2x128_si256::<0x20>(a, b),
        _mm256_permute2x128_si256::<0x31>(a, b),
        128,
        fraction + 5,
    );

    // Both the columns and the lines now come in the order first, last, second, third.
    let levels = _mm_packus_epi16(_mm256_castsi256_si128(levels), _mm256_extracti128_si256::<1>(levels));
    let by_lines = cast::<[u8; 16], _>(if N == 4 {
        [0, 8, 12, 4, 2, 10, 14, 6, 3, 11, 15, 7, 1, 9, 13, 5]
    } else {
        [0, 4, 0, 0, 1, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    });
    let lines: [[u8; 4]; 4] = cast(_mm_shuffle_epi8(levels, by_lines));
    for (y, line) in lines[..N].iter().enumerate() {
        samples[y * stride..][..N].copy_from_slice(&line[..N]);
    }
}

type WeightPairs<const COUNT: usize> = [[[i16; 2]; COUNT]; 2];

/// The negated `basis` in [`PAIRED`] order, and the same laid out for two lines in each half of a vector.
const fn reduced_weights(basis: [[i32; 8]; 2]) -> (WeightPairs<4>, WeightPairs<8>) {
    let (mut down, mut along, mut at) = ([[[0; 2]; 4]; 2], [[[0; 2]; 8]; 2], 0);
    while at < 16 {
        let (n, place) = (at / 8, at % 8);
        let pair = place / 4 * 2 + place % 2;
        down[n][pair] = [-basis[n][PAIRED[2 * pair]] as i16, -basis[n][PAIRED[2 * pair + 1]] as i16];
        along[n][place] = down[n][pair];
        at += 1;
    }
    (down, along)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn to_rgb(y: &[u8], cb: &[u8], cr: &[u8], rgb: &mut [[u8; 3]]) {
    let Some(last) = rgb.len().checked_sub(32) else { return portable::to_rgb(y, cb, cr, rgb) };
    let (y, cb, cr) = (&y[..rgb.len()], &cb[..rgb.len()], &cr[..rgb.len()]);
    for group in 0..rgb.len().div_ceil(32) {
        // The last group overlaps the one before it.
        let x = last.min(32 * group);
        let load = |line: &[u8]| bytemuck::pod_read_unaligned(&line[x..x + 32]);
        let pixels = interleave(convert(load(y), load(cb), load(cr)));
        rgb[x..x + 32].as_flattened_mut().copy_from_slice(bytemuck::bytes_of(&pixels));
    }
}

/// Red, green and blue for 32 pixels.
#[inline]
#[target_feature(enable = "avx2")]
fn convert(y: __m256i, cb: __m256i, cr: __m256i) -> [__m256i; 3] {
    let low = |bytes| _mm256_unpacklo_epi8(bytes, _mm256_setzero_si256());
    let high = |bytes| _mm256_unpackhi_epi8(bytes, _mm256_setzero_si256());
    let [r0, g0, b0] = convert_words(low(y), low(cb), low(cr));
    let [r1, g1, b1] = convert_words(high(y), high(cb), high(cr));
    [_mm256_packus_epi16(r0, r1), _mm256_packus_epi16(g0, g1), _mm256_packus_epi16(b0, b1)]
}

/// The factors do not fit 16 bits, so each is split into a whole chroma sample and a fraction.
#[inline]
#[target_feature(enable = "avx2")]
fn convert_words(y: __m256i, cb: __m256i, cr: __m256i) -> [__m256i; 3] {
    const ONE: i32 = 1 << 16;
    let (cb, cr) =
        (_mm256_sub_epi16(cb, _mm256_set1_epi16(128)), _mm256_sub_epi16(cr, _mm256_set1_epi16(128)));
    // Halving red's odd factor loses a bit, but changes the result for no value of Cr.
    let plus_scaled = |chroma, factor: i32| {
        let fraction = _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16(((factor - ONE) / 2) as i16));
        _mm256_add_epi16(_mm256_add_epi16(y, chroma), fraction)
    };
    let green_fraction = |pairs| {
        let sum = _mm256_madd_epi16(pairs, cast([[GREEN_FROM_CB as i16, (GREEN_FROM_CR + ONE) as i16]; 8]));
        _mm256_srai_epi32::<16>(_mm256_add_epi32(sum, _mm256_set1_epi32(ONE / 2)))
    };
    let (low, high) = (_mm256_unpacklo_epi16(cb, cr), _mm256_unpackhi_epi16(cb, cr));
    let green = _mm256_add_epi16(
        _mm256_sub_epi16(y, cr),
        _mm256_packs_epi32(green_fraction(low), green_fraction(high)),
    );
    [plus_scaled(cr, RED_FROM_CR), green, plus_scaled(cb, BLUE_FROM_CB)]
}

/// Sixteen pixels fill three runs of 16 bytes. A channel's bytes fall on different places in each run, so
/// one shuffle a channel puts them all in place, and each run then picks every third byte from each.
#[inline]
#[target_feature(enable = "avx2")]
fn interleave([red, green, blue]: [__m256i; 3]) -> [__m256i; 3] {
    const fn places(channel: usize) -> [[u8; 16]; 2] {
        let (mut order, mut pixel) = ([0; 16], 0);
        while pixel < 16 {
            order[(3 * pixel + channel) % 16] = pixel as u8;
            pixel += 1;
        }
        [order; 2]
    }
    let red = _mm256_shuffle_epi8(red, cast(const { places(0) }));
    let green = _mm256_shuffle_epi8(green, cast(const { places(1) }));
    let blue = _mm256_shuffle_epi8(blue, cast(const { places(2) }));

    let seconds = cast([[0i8, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0]; 2]);
    let thirds = cast([[0i8, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0]; 2]);
    let run = |a, b, c| _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, seconds), c, thirds);
    let (a, b, c) = (run(red, green, blue), run(green, blue, red), run(blue, red, green));
    [
        _mm256_permute2x128_si256::<0x20>(a, b),
        _mm256_permute2x128_si256::<0x30>(c, a),
        _mm256_permute2x128_si256::<0x31>(b, c),
    ]
}

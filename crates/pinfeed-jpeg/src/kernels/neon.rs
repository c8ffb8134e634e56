//! The kernels for aarch64 processors.

use std::arch::aarch64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::constants::{
    BASIS, BLUE_FROM_CB, Block, COLUMN_BIAS, COLUMN_SHIFT, GREEN_FROM_CB, GREEN_FROM_CR, PAIRED, RED_FROM_CR,
    ROW_BIAS, ROW_SHIFT,
};
use super::portable;

#[inline]
#[target_feature(enable = "neon")]
pub fn inverse_dct(block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
    let (block, steps): ([int16x8_t; 8], [int16x8_t; 8]) = (cast(*block), cast(*quantisation));
    let pair_of_rows = |at: usize| {
        let (left, right) = (vmulq_s16(block[at], steps[at]), vmulq_s16(block[at + 1], steps[at + 1]));
        [vuzp1q_s16(left, right), vuzp2q_s16(left, right)]
    };
    let coefficients = cast([pair_of_rows(0), pair_of_rows(2), pair_of_rows(4), pair_of_rows(6)]);
    let rows = transform::<COLUMN_SHIFT>(coefficients, COLUMN_BIAS);
    // A narrowing shift goes no further than 16 bits, so the step down to bytes does the rest.
    let lines = transpose(transform::<16>(transpose(rows), ROW_BIAS));

    assert!(stride <= u32::MAX as usize && 7 * stride + 8 <= samples.len());
    for (y, line) in lines.into_iter().enumerate() {
        // SAFETY: the assertion covers the last line, and the store needs no alignment.
        unsafe { vst1_u8(samples.as_mut_ptr().add(y * stride), vqshrun_n_s16::<{ ROW_SHIFT - 16 }>(line)) };
    }
}

/// Eight transforms side by side, from frequencies in [`PAIRED`] order.
#[inline]
#[target_feature(enable = "neon")]
fn transform<const SHIFT: i32>(input: [int16x8_t; 8], bias: i32) -> [int16x8_t; 8] {
    // The sums of the eight transforms take two vectors.
    let plus = |[low, high]: [int32x4_t; 2], n: usize, at: usize| {
        let weight = BASIS[n][PAIRED[at]];
        [vmlal_n_s16(low, vget_low_s16(input[at]), weight), vmlal_high_n_s16(high, input[at], weight)]
    };
    let plus_pair = |sums, n, pair: usize| plus(plus(sums, n, 2 * pair), n, 2 * pair + 1);
    let butterfly = |[a, b]: [int32x4_t; 2], [c, d]: [int32x4_t; 2]| {
        ([vaddq_s32(a, c), vaddq_s32(b, d)], [vsubq_s32(a, c), vsubq_s32(b, d)])
    };
    let narrow = |[low, high]: [int32x4_t; 2]| vqshrn_high_n_s32::<SHIFT>(vqshrn_n_s32::<SHIFT>(low), high);

    let (bias, zero) = ([vdupq_n_s32(bias); 2], [vdupq_n_s32(0); 2]);
    let (even0, even3) = butterfly(plus_pair(bias, 0, 0), plus_pair(zero, 0, 1));
    let (even1, even2) = butterfly(plus_pair(bias, 1, 0), plus_pair(zero, 1, 1));
    let outputs = |even, n| {
        let (first, last) = butterfly(even, plus_pair(plus_pair(zero, n, 2), n, 3));
        (narrow(first), narrow(last))
    };
    let ((out0, out7), (out1, out6)) = (outputs(even0, 0), outputs(even1, 1));
    let ((out2, out5), (out3, out4)) = (outputs(even2, 2), outputs(even3, 3));
    [out0, out1, out2, out3, out4, out5, out6, out7]
}

/// Three rounds of interleaving the first four rows with the last four.
#[inline]
#[target_feature(enable = "neon")]
fn transpose(rows: [int16x8_t; 8]) -> [int16x8_t; 8] {
    let zip = |a, b| [vzip1q_s16(a, b), vzip2q_s16(a, b)];
    let round = |[a, b, c, d, e, f, g, h]: [int16x8_t; 8]| cast([zip(a, e), zip(b, f), zip(c, g), zip(d, h)]);
    round(round(round(rows)))
}

#[inline]
#[target_feature(enable = "neon")]
pub fn to_rgb(y: &[u8], cb: &[u8], cr: &[u8], rgb: &mut [[u8; 3]]) {
    let Some(last) = rgb.len().checked_sub(16) else { return portable::to_rgb(y, cb, cr, rgb) };
    let (y, cb, cr) = (&y[..rgb.len()], &cb[..rgb.len()], &cr[..rgb.len()]);
    for group in 0..rgb.len().div_ceil(16) {
        // The last group overlaps the one before it.
        let x = last.min(16 * group);
        let load = |line: &[u8]| pod_read_unaligned::<[uint8x8_t; 2]>(&line[x..x + 16]);
        let (y, cb, cr) = (load(y), load(cb), load(cr));
        let (low, high) = (convert(y[0], cb[0], cr[0]), convert(y[1], cb[1], cr[1]));
        let channel = |channel: usize| vqmovun_high_s16(vqmovun_s16(low[channel]), high[channel]);
        let pixels = rgb[x..x + 16].as_flattened_mut();
        // SAFETY: `pixels` is the 48 bytes that the store writes, and it needs no alignment.
        unsafe { vst3q_u8(pixels.as_mut_ptr(), uint8x16x3_t(channel(0), channel(1), channel(2))) };
    }
}

/// Red, green and blue for 8 pixels. The factors do not fit 16 bits, so each is split into a whole chroma
/// sample and a fraction.
#[inline]
#[target_feature(enable = "neon")]
fn convert(y: uint8x8_t, cb: uint8x8_t, cr: uint8x8_t) -> [int16x8_t; 3] {
    const ONE: i32 = 1 << 16;
    let centred = |chroma| vreinterpretq_s16_u16(vsubl_u8(chroma, vdup_n_u8(128)));
    let (y, cb, cr) = (vreinterpretq_s16_u16(vmovl_u8(y)), centred(cb), centred(cr));
    // Halving red's odd factor loses a bit, but changes the result for no value of Cr.
    let plus_scaled = |chroma, factor: i32| {
        vaddq_s16(vaddq_s16(y, chroma), vqrdmulhq_n_s16(chroma, ((factor - ONE) / 2) as i16))
    };
    let (from_cb, from_cr) = (GREEN_FROM_CB as i16, (GREEN_FROM_CR + ONE) as i16);
    let low = vmlal_n_s16(vmull_n_s16(vget_low_s16(cb), from_cb), vget_low_s16(cr), from_cr);
    let high = vmlal_high_n_s16(vmull_high_n_s16(cb, from_cb), cr, from_cr);
    let green = vaddq_s16(vsubq_s16(y, cr), vrshrn_high_n_s32::<16>(vrshrn_n_s32::<16>(low), high));
    [plus_scaled(cr, RED_FROM_CR), green, plus_scaled(cb, BLUE_FROM_CB)]
}

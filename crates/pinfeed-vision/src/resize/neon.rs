//! The resize in NEON.

use std::arch::aarch64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::portable;
use super::taps::{PRECISION, Taps};
use crate::pixels::{Canvas, View};

#[target_feature(enable = "neon")]
pub fn resize(x: &Taps, y: &Taps, blended: &mut Vec<u8>, input: View<'_>, out: Canvas<'_>) {
    blended.resize(padded_bytes(x, input), 0);
    for (out, (first, weights)) in out.rows().zip(y.iter()) {
        blend_rows(input, first, weights, &mut blended[..input.width * input.channels]);
        blend_columns(blended, input.channels, x, out);
    }
}

#[target_feature(enable = "neon")]
pub fn resize_rows_first(
    x: &Taps,
    y: &Taps,
    padded: &mut Vec<u8>,
    input: View<'_>,
    between: &mut [u8],
    out: Canvas<'_>,
) {
    let width = x.runs().len();
    padded.resize(padded_bytes(x, input), 0);
    for (row, out) in input.rows().zip(between.chunks_exact_mut(width * input.channels)) {
        padded[..row.len()].copy_from_slice(row);
        blend_columns(padded, input.channels, x, out);
    }
    let between = View::packed(between, input.height, width, input.channels);
    for (out, (first, weights)) in out.rows().zip(y.iter()) {
        blend_rows(between, first, weights, out);
    }
}

/// A row this long holds every byte that any pixel loads, those with no weight included.
fn padded_bytes(x: &Taps, input: View<'_>) -> usize {
    input.channels * (input.width + x.stride())
}

/// Sets `out` to the weighted sum of the rows of `input` from `first` on.
#[target_feature(enable = "neon")]
fn blend_rows(input: View<'_>, first: usize, weights: &[i16], out: &mut [u8]) {
    let Some(last) = out.len().checked_sub(32) else {
        return portable::blend_rows(input, first, weights, out);
    };
    for at in (0..out.len()).step_by(32) {
        // The last group overlaps the one before it.
        let at = at.min(last);
        let mut sums = [[vdupq_n_s32(0); 2]; 4];
        for (tap, &weight) in weights.iter().enumerate() {
            let levels: [uint8x8_t; 4] = pod_read_unaligned(&input.row(first + tap)[at..at + 32]);
            for ([low, high], levels) in sums.iter_mut().zip(levels) {
                let levels = vreinterpretq_s16_u16(vmovl_u8(levels));
                *low = vmlal_n_s16(*low, vget_low_s16(levels), weight);
                *high = vmlal_high_n_s16(*high, levels, weight);
            }
        }
        let [[a, b, c, d], [e, f, g, h]] = cast::<_, [[int32x4_t; 4]; 2]>(sums);
        let levels = [to_levels([a, b, c, d]), to_levels([e, f, g, h])];
        out[at..at + 32].copy_from_slice(&cast::<_, [u8; 32]>(levels));
    }
}

/// Resizes one padded row.
#[target_feature(enable = "neon")]
fn blend_columns(row: &[u8], channels: usize, taps: &Taps, out: &mut [u8]) {
    // With the number of pairs known, the compiler unrolls the loop over them.
    match (channels, taps.runs().len(), taps.stride() / 2) {
        (1, ..) => portable::blend_columns::<1>(row, taps, out),
        (_, ..4, _) => portable::blend_columns::<3>(row, taps, out),
        (.., 1) => blend_pairs::<1>(row, taps, out),
        (.., 2) => blend_pairs::<2>(row, taps, out),
        (.., 3) => blend_pairs::<3>(row, taps, out),
        _ => blend_pairs::<0>(row, taps, out),
    }
}

/// Makes four RGB pixels at a time. `PAIRS` is half the stride of the taps, or 0 for any.
#[target_feature(enable = "neon")]
fn blend_pairs<const PAIRS: usize>(row: &[u8], taps: &Taps, out: &mut [u8]) {
    let pairs = if PAIRS == 0 { taps.stride() / 2 } else { PAIRS };
    let (runs, weights) = (taps.runs(), taps.weights().as_chunks::<2>().0);
    // Makes the words r0 g0 b0 0 r1 g1 b1 0 of two pixels.
    let spread = cast([0i8, -1, 1, -1, 2, -1, -1, -1, 3, -1, 4, -1, 5, -1, -1, -1]);
    let close_gaps = cast([0i8, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1]);

    let last = runs.len() - 4;
    for x in (0..runs.len()).step_by(4) {
        // The last group overlaps the one before it.
        let x = x.min(last);
        let (runs, weights) = (&runs[x..x + 4], &weights[x * pairs..][..4 * pairs]);
        let sum = |pixel: usize| {
            let start = 3 * runs[pixel].start as usize;
            let read = &row[start..start + 6 * pairs + 2];
            let mut sum = vdupq_n_s32(0);
            for (pair, &weights) in weights[pixel * pairs..][..pairs].iter().enumerate() {
                let bytes = vcombine_u8(pod_read_unaligned(&read[6 * pair..6 * pair + 8]), vdup_n_u8(0));
                let levels = vreinterpretq_s16_u8(vqtbl1q_u8(bytes, spread));
                let weights = vreinterpret_s16_u32(vdup_n_u32(cast(weights)));
                sum = vmlal_lane_s16::<0>(sum, vget_low_s16(levels), weights);
                sum = vmlal_high_lane_s16::<1>(sum, levels, weights);
            }
            sum
        };
        let levels: [u8; 16] = cast(vqtbl1q_u8(to_levels([sum(0), sum(1), sum(2), sum(3)]), close_gaps));
        out[3 * x..3 * x + 12].copy_from_slice(&levels[..12]);
    }
}

/// Rounds to nearest, and cuts at both ends of the levels.
#[inline]
#[target_feature(enable = "neon")]
fn to_levels([a, b, c, d]: [int32x4_t; 4]) -> uint8x16_t {
    let words = |low, high| vqrshrn_high_n_s32::<PRECISION>(vqrshrn_n_s32::<PRECISION>(low), high);
    vqmovun_high_s16(vqmovun_s16(words(a, b)), words(c, d))
}

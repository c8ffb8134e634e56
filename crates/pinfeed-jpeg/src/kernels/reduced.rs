//! The inverse DCT to fewer samples, with the very numbers of libjpeg's.
//!
//! Each sample is about the mean of those that it stands for. As in the full transform, sums wrap at 32 bits, and
//! the first pass saturates at 16.

use super::constants::{Block, slot};

/// What each frequency adds to the first half of the outputs. The others are the same with the odd ones negated.
pub const TO_4: [[i32; 8]; 2] = [
    [16384, 20995, 15137, 7373, 0, -4926, -6270, -4176],
    [16384, 8697, -15137, -17799, 0, 11893, 6270, -1730],
];
pub const TO_2: [[i32; 8]; 1] = [[32768, 29692, 0, -10426, 0, 6967, 0, -5906]];

/// Dequantises `block`, and writes `side` lines of as many samples, `stride` bytes apart. `side` is 4, 2 or 1.
#[inline(always)]
pub fn inverse_dct(side: usize, block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
    match side {
        4 => transform::<4>(&TO_4, block, quantisation, samples, stride),
        2 => transform::<2>(&TO_2, block, quantisation, samples, stride),
        _ => samples[0] = level(block.0[0].wrapping_mul(quantisation.0[0]).into(), 3),
    }
}

#[inline(always)]
fn transform<const N: usize>(
    basis: &[[i32; 8]],
    block: &Block,
    quantisation: &Block,
    samples: &mut [u8],
    stride: usize,
) {
    let fraction = basis[0][0].ilog2();
    let values: [i16; 64] = std::array::from_fn(|slot| block.0[slot].wrapping_mul(quantisation.0[slot]));
    // The columns stay in the order of their slots, so that this pass is plain vector work.
    let mut lines = [[0; 8]; N];
    for (n, weights) in basis.iter().enumerate() {
        for column in 0..8 {
            let [first, last] = pair(weights, |row| values[slot(row, 0) + 2 * column].into());
            [lines[n][column], lines[N - 1 - n][column]] =
                [first, last].map(|sum| rounded(sum, fraction - 2).clamp(i16::MIN.into(), i16::MAX.into()));
        }
    }
    for (y, line) in lines.iter().enumerate() {
        let mut levels = [0; N];
        for (n, weights) in basis.iter().enumerate() {
            [levels[n], levels[N - 1 - n]] =
                pair(weights, |column| line[slot(0, column) / 2]).map(|sum| level(sum, fraction + 5));
        }
        samples[y * stride..][..N].copy_from_slice(&levels);
    }
}

/// An output, and its mirror image.
#[inline(always)]
fn pair(weights: &[i32; 8], value: impl Fn(usize) -> i32) -> [i32; 2] {
    let mut sums = [0i32; 2];
    for (frequency, weight) in weights.iter().enumerate() {
        sums[frequency % 2] = sums[frequency % 2].wrapping_add(weight.wrapping_mul(value(frequency)));
    }
    [sums[0].wrapping_add(sums[1]), sums[0].wrapping_sub(sums[1])]
}

#[inline(always)]
fn rounded(sum: i32, fraction: u32) -> i32 {
    sum.wrapping_add(1 << (fraction - 1)) >> fraction
}

#[inline(always)]
fn level(sum: i32, fraction: u32) -> u8 {
    rounded(sum.wrapping_add(128 << fraction), fraction).clamp(0, 255) as u8
}

//! The kernels in plain Rust. They also define what happens on overflow, which only damage causes.

use super::constants::{
    BASIS, BLUE_FROM_CB, Block, COLUMN_BIAS, COLUMN_SHIFT, GREEN_FROM_CB, GREEN_FROM_CR, RED_FROM_CR,
    ROW_BIAS, ROW_SHIFT, slot,
};

pub fn inverse_dct(block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
    let coefficient = |slot: usize| block.0[slot].wrapping_mul(quantisation.0[slot]);
    let coefficients =
        std::array::from_fn(|row| std::array::from_fn(|column| coefficient(slot(row, column))));
    let columns = transform_and_transpose(&coefficients, COLUMN_BIAS, COLUMN_SHIFT);
    let lines = transform_and_transpose(&columns, ROW_BIAS, ROW_SHIFT);
    for (y, line) in lines.iter().enumerate() {
        samples[y * stride..][..8].copy_from_slice(&line.map(|sample| sample.clamp(0, 255) as u8));
    }
}

/// Transforms each column of `input` into a row. Sums wrap at 32 bits, and results saturate at 16.
#[inline(always)]
fn transform_and_transpose(input: &[[i16; 8]; 8], bias: i32, shift: i32) -> [[i16; 8]; 8] {
    let narrow = |sum: i32| (sum >> shift).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    let mut output = [[0; 8]; 8];
    for (n, weights) in BASIS.iter().enumerate() {
        let mut sums = [[bias; 8], [0; 8]];
        for (frequency, row) in input.iter().enumerate() {
            for (sum, &value) in sums[frequency % 2].iter_mut().zip(row) {
                *sum = sum.wrapping_add(i32::from(value) * i32::from(weights[frequency]));
            }
        }
        let [even, odd] = sums;
        for (column, row) in output.iter_mut().enumerate() {
            row[n] = narrow(even[column].wrapping_add(odd[column]));
            row[7 - n] = narrow(even[column].wrapping_sub(odd[column]));
        }
    }
    output
}

pub fn to_rgb(y: &[u8], cb: &[u8], cr: &[u8], rgb: &mut [[u8; 3]]) {
    for (((pixel, &y), &cb), &cr) in rgb.iter_mut().zip(y).zip(cb).zip(cr) {
        let (cb, cr) = (i32::from(cb) - 128, i32::from(cr) - 128);
        let channel = |chroma: i32| (i32::from(y) + ((chroma + (1 << 15)) >> 16)).clamp(0, 255) as u8;
        *pixel = [RED_FROM_CR * cr, GREEN_FROM_CB * cb + GREEN_FROM_CR * cr, BLUE_FROM_CB * cb].map(channel);
    }
}

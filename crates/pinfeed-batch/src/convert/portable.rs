//! The conversion for any processor, and for the last few pixels after a vector kernel.

use half::{bf16, f16};

use super::Conversion;
use crate::DType;

/// Converts all but the first `done` bytes of `pixels`, which are a multiple of three.
pub fn convert(conversion: &Conversion, pixels: &[u8], row: &mut [u8], done: usize) {
    let size = conversion.output.size();
    let plane = pixels.len() / 3;
    for (at, &level) in pixels.iter().enumerate().skip(done) {
        let channel = at % 3;
        let element = if conversion.transposes() { channel * plane + at / 3 } else { at };
        store(conversion.output, conversion.value(channel, level), &mut row[element * size..][..size]);
    }
}

#[inline]
pub fn store(output: DType, value: f32, bytes: &mut [u8]) {
    match output {
        DType::F32 => bytes.copy_from_slice(&value.to_ne_bytes()),
        DType::F16 => bytes.copy_from_slice(&f16::from_f32(value).to_ne_bytes()),
        DType::BF16 => bytes.copy_from_slice(&bf16::from_f32(value).to_ne_bytes()),
        _ => bytes[0] = value as u8,
    }
}

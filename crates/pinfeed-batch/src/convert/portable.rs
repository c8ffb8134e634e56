//! The conversion for any processor, and for the last few pixels after a vector kernel.

use half::f16;

use super::Conversion;
use crate::DType;

/// Converts all but the first `done` bytes of `pixels`, which are a multiple of three.
pub fn convert(conversion: &Conversion, pixels: &[u8], row: &mut [u8], done: usize) {
    let value = |channel, level| conversion.value(channel, level);
    match conversion.output {
        DType::F32 => kernel(conversion, pixels, row, done, |c, level| value(c, level).to_ne_bytes()),
        DType::F16 => {
            kernel(conversion, pixels, row, done, |c, level| f16::from_f32(value(c, level)).to_ne_bytes());
        }
        DType::BF16 => kernel(conversion, pixels, row, done, |c, level| round_to_bf16(value(c, level))),
        // Levels that stay u8 are never scaled.
        _ => kernel(conversion, pixels, row, done, |_, level| [level]),
    }
}

/// Has `element` turn a channel and a level into bytes. The loops are written so that they become vectors.
#[inline(always)]
fn kernel<const SIZE: usize>(
    conversion: &Conversion,
    pixels: &[u8],
    row: &mut [u8],
    done: usize,
    element: impl Fn(usize, u8) -> [u8; SIZE],
) {
    let (triples, greys_left) = pixels[done..].as_chunks::<3>();
    let row = row.as_chunks_mut::<SIZE>().0;
    if conversion.transposes() {
        let (red, rest) = row.split_at_mut(row.len() / 3);
        let (green, blue) = rest.split_at_mut(red.len());
        let [red, green, blue] = [red, green, blue].map(|plane| &mut plane[done / 3..]);
        for (((pixel, red), green), blue) in triples.iter().zip(red).zip(green).zip(blue) {
            (*red, *green, *blue) = (element(0, pixel[0]), element(1, pixel[1]), element(2, pixel[2]));
        }
    } else {
        let (outs, outs_left) = row[done..].as_chunks_mut::<3>();
        for (pixel, [red, green, blue]) in triples.iter().zip(outs) {
            (*red, *green, *blue) = (element(0, pixel[0]), element(1, pixel[1]), element(2, pixel[2]));
        }
        outs_left.iter_mut().zip(greys_left).for_each(|(out, &level)| *out = element(0, level));
    }
}

/// The top 16 bits, rounded to nearest and ties to even. No value is a NaN, which spares `half`'s branch.
#[inline(always)]
fn round_to_bf16(value: f32) -> [u8; 2] {
    let bits = value.to_bits();
    (((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16).to_ne_bytes()
}

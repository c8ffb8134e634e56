//! The conversion to f16 in NEON, 24 values at a time. For the other types the portable loops become vectors.

use std::arch::aarch64::*;
use std::arch::asm;
use std::array;

use bytemuck::{cast, pod_read_unaligned};

use super::Conversion;

/// Converts as many bytes of `pixels` as fill the vectors, and returns how many.
#[target_feature(enable = "neon")]
pub fn convert_to_f16(conversion: &Conversion, pixels: &[u8], row: &mut [u8]) -> usize {
    // Which of a group's 24 bytes goes to lane `lane` of its vector `vector`.
    let source = |vector, lane| if conversion.transposes() { 3 * lane + vector } else { 8 * vector + lane };
    let by_channel = |values: [f32; 3]| -> [[float32x4_t; 2]; 3] {
        array::from_fn(|vector| cast::<[f32; 8], _>(array::from_fn(|lane| values[source(vector, lane) % 3])))
    };
    let (scale, shift) = (by_channel(conversion.scale), by_channel(conversion.shift));
    let finish = |vector: usize, levels| {
        let value = |half: usize, levels| {
            vaddq_f32(vmulq_f32(vcvtq_f32_u32(levels), scale[vector][half]), shift[vector][half])
        };
        let levels = vmovl_u8(levels);
        round_to_f16(value(0, vmovl_u16(vget_low_u16(levels))), value(1, vmovl_high_u16(levels)))
    };
    let groups = pixels.as_chunks::<24>().0;

    if conversion.transposes() {
        let (red, rest) = row.split_at_mut(row.len() / 3);
        let (green, blue) = rest.split_at_mut(red.len());
        let [red, green, blue] = [red, green, blue].map(|plane| plane.as_chunks_mut().0);
        for (((group, red), green), blue) in groups.iter().zip(red).zip(green).zip(blue) {
            // SAFETY: `group` is the 24 bytes that the load reads, and it needs no alignment.
            let levels = unsafe { vld3_u8(group.as_ptr()) };
            (*red, *green, *blue) = (finish(0, levels.0), finish(1, levels.1), finish(2, levels.2));
        }
    } else {
        for (group, out) in groups.iter().zip(row.as_chunks_mut().0.as_chunks_mut().0) {
            let levels: [uint8x8_t; 3] = pod_read_unaligned(group);
            *out = [finish(0, levels[0]), finish(1, levels[1]), finish(2, levels[2])];
        }
    }
    24 * groups.len()
}

/// Rounds to nearest and ties to even. The intrinsic is not stable in the oldest Rust that we support.
#[inline]
#[target_feature(enable = "neon")]
fn round_to_f16(low: float32x4_t, high: float32x4_t) -> [u8; 16] {
    let rounded: uint16x8_t;
    // SAFETY: both instructions are part of NEON, and write only `rounded` and the floating-point status.
    unsafe {
        asm!(
            "fcvtn {rounded:v}.4h, {low:v}.4s",
            "fcvtn2 {rounded:v}.8h, {high:v}.4s",
            rounded = out(vreg) rounded,
            low = in(vreg) low,
            high = in(vreg) high,
            options(pure, nomem, nostack),
        );
    }
    cast(rounded)
}

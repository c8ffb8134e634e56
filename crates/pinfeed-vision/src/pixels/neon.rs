//! Moving pixels with NEON.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::portable;

/// Copies each pair's row, last pixel first.
#[target_feature(enable = "neon")]
pub fn mirror<'a, 'b>(rows: impl Iterator<Item = (&'a [u8], &'b mut [u8])>, channels: usize) {
    for (from, to) in rows {
        if channels == 3 && from.len() >= 48 {
            mirror_rgb(from, to);
        } else {
            portable::mirror(from, to, channels);
        }
    }
}

/// Moves 16 pixels at a time. The row has at least that many.
#[inline]
#[target_feature(enable = "neon")]
fn mirror_rgb(from: &[u8], to: &mut [u8]) {
    let reversed =
        |levels| vqtbl1q_u8(levels, cast([15u8, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]));
    let last = from.len() - 48;
    for at in (0..from.len()).step_by(48) {
        // The last group overlaps the one before it.
        let at = at.min(last);
        let (from, to) = (&from[last - at..][..48], &mut to[at..][..48]);
        // SAFETY: each slice is the 48 bytes that its load or store touches, and neither needs alignment.
        unsafe {
            let uint8x16x3_t(red, green, blue) = vld3q_u8(from.as_ptr());
            vst3q_u8(to.as_mut_ptr(), uint8x16x3_t(reversed(red), reversed(green), reversed(blue)));
        }
    }
}

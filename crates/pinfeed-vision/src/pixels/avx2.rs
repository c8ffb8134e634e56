//! Moving pixels with AVX2.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::portable;

/// Copies each pair's row, last pixel first.
#[target_feature(enable = "avx2")]
pub fn mirror<'a, 'b>(rows: impl Iterator<Item = (&'a [u8], &'b mut [u8])>, channels: usize) {
    for (from, to) in rows {
        if channels == 3 && from.len() >= 16 {
            mirror_rgb(from, to);
        } else {
            portable::mirror(from, to, channels);
        }
    }
}

/// Moves five pixels at a time. The row is at least 16 bytes long.
#[inline]
#[target_feature(enable = "avx2")]
fn mirror_rgb(from: &[u8], to: &mut [u8]) {
    let shuffled =
        |bytes: &[u8], order| cast::<_, [u8; 16]>(_mm_shuffle_epi8(pod_read_unaligned(bytes), order));
    let last_five = _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, 0);
    let first_five = _mm_setr_epi8(12, 13, 14, 9, 10, 11, 6, 7, 8, 3, 4, 5, 0, 1, 2, 0);
    let len = from.len();
    let to = &mut to[..len];
    // The 16th byte of each store is wrong, and the next store covers it.
    let mut done = 0;
    while done + 16 <= len {
        to[done..done + 16].copy_from_slice(&shuffled(&from[len - done - 16..len - done], last_five));
        done += 15;
    }
    to[len - 15..].copy_from_slice(&shuffled(&from[..16], first_five)[..15]);
}

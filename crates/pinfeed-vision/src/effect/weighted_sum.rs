//! The weighted mean of a picture and altered copies of it.

use super::level::round_down;
use crate::pixels::View;

/// It adds up the copies' changes and not their levels, so a level that none changes stays exactly as it is.
pub struct WeightedSum<'a> {
    original: View<'a>,
    /// An f32 for each level.
    changes: &'a mut [[u8; 4]],
}

impl<'a> WeightedSum<'a> {
    pub const BYTES_A_LEVEL: usize = 4;

    pub fn new(original: View<'a>, memory: &'a mut [u8]) -> Self {
        memory.fill(0);
        Self { original, changes: memory.as_chunks_mut().0 }
    }

    /// Moves `weight` from the original to `copy`.
    pub fn add(&mut self, copy: &[u8], weight: f32) {
        let len = self.original.width * self.original.channels;
        let rows = self.changes.chunks_exact_mut(len).zip(self.original.rows()).zip(copy.chunks_exact(len));
        for ((changes, original), copy) in rows {
            for ((change, &old), &new) in changes.iter_mut().zip(original).zip(copy) {
                let more = weight * (f32::from(new) - f32::from(old));
                *change = (f32::from_ne_bytes(*change) + more).to_ne_bytes();
            }
        }
    }

    pub fn write(self, out: &mut [u8]) {
        let len = self.original.width * self.original.channels;
        let rows = self.changes.chunks_exact(len).zip(self.original.rows()).zip(out.chunks_exact_mut(len));
        for ((changes, original), out) in rows {
            for ((&change, &old), level) in changes.iter().zip(original).zip(out) {
                *level = round_down(f32::from(old) + f32::from_ne_bytes(change));
            }
        }
    }
}

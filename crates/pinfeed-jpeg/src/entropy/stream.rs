//! The scan as plain bits: without stuffed zeros, fill bytes and restart markers.

use std::ops::Range;

use super::position::CHUNK;
use crate::header::Frame;

/// The most bits that one look-up takes, so that a window serves four.
pub const MAX_BITS: usize = Bits::WINDOW / 4;
/// Zeros after the last byte: room for a chunk of look-ups from just past the end, and for one more window.
const PADDING: usize = 1 + CHUNK * 64 * MAX_BITS / 8 + 8;
const FIRST_RESTART: u8 = 0xD0;

/// A copy of the scan in which a bit's place is a plain number.
#[derive(Default)]
pub struct BitStream {
    bytes: Vec<u8>,
    /// The bit at which each restart interval starts, and then the bit at which the last one ends.
    bounds: Vec<u32>,
    /// Whether the copy stopped at a restart marker that was out of turn.
    lost_restart: bool,
}

impl BitStream {
    /// Copies the scan up to the marker that ends it, or until at least `wanted` bits are in.
    pub fn load(&mut self, frame: &Frame, wanted: usize) {
        self.bytes.clear();
        self.bounds.clear();
        self.bounds.push(0);
        self.lost_restart = false;
        let mut rest = frame.scan;
        while self.bytes.len() * 8 < wanted {
            let plain = memchr::memchr(0xFF, rest).unwrap_or(rest.len());
            self.bytes.extend_from_slice(&rest[..plain]);
            rest = &rest[plain..];
            let Some(marker) = rest.iter().position(|&byte| byte != 0xFF) else { break };
            match rest[marker] {
                0 => self.bytes.push(0xFF),
                restart @ FIRST_RESTART..=0xD7 if self.restart(frame, restart) => {}
                _ => break,
            }
            rest = &rest[marker + 1..];
        }
        self.end_interval();
        self.bytes.resize(self.bytes.len() + PADDING, 0);
    }

    /// Starts the next interval, if `marker` is the one that is due.
    fn restart(&mut self, frame: &Frame, marker: u8) -> bool {
        let ended = self.bounds.len();
        if ended * frame.restart_interval >= frame.mcus() {
            return false;
        }
        self.lost_restart = usize::from(marker - FIRST_RESTART) != (ended - 1) % 8;
        if !self.lost_restart {
            self.end_interval();
        }
        !self.lost_restart
    }

    fn end_interval(&mut self) {
        self.bounds.push(self.bytes.len() as u32 * 8);
    }

    /// The bits of a restart interval, if the scan gets that far.
    pub fn interval(&self, number: usize) -> Option<Range<usize>> {
        Some(*self.bounds.get(number)? as usize..*self.bounds.get(number + 1)? as usize)
    }

    pub fn lost_restart(&self) -> bool {
        self.lost_restart
    }

    /// The whole bytes within `bits`.
    pub fn bytes(&self, bits: Range<usize>) -> &[u8] {
        &self.bytes[bits.start.div_ceil(8)..bits.end / 8]
    }

    #[inline(always)]
    pub fn bits(&self) -> Bits<'_> {
        assert!(self.bytes.len() >= PADDING, "the stream is loaded");
        Bits(&self.bytes)
    }
}

/// A view of the stream that fits in registers. It ends in [`PADDING`].
#[derive(Clone, Copy)]
pub struct Bits<'a>(&'a [u8]);

impl Bits<'_> {
    /// The bits of a window that are sure to be the stream's.
    pub const WINDOW: usize = 57;

    /// Brings a bit that is far past the end to just past it. Either way, only zeros follow.
    #[inline(always)]
    pub fn clamp(self, bit: usize) -> usize {
        bit.min(8 * (self.0.len() - PADDING + 1))
    }

    /// The stream from `bit` on, with that bit highest.
    #[inline(always)]
    pub fn window(self, bit: usize) -> u64 {
        // SAFETY: the bit is clamped.
        unsafe { self.window_unchecked(self.clamp(bit)) }
    }

    /// # Safety
    ///
    /// `bit` must be at most [`MAX_BITS`] for each coefficient of a chunk past a clamped bit.
    #[inline(always)]
    pub unsafe fn window_unchecked(self, bit: usize) -> u64 {
        debug_assert!(bit / 8 + 8 <= self.0.len());
        // SAFETY: the padding holds eight bytes from any such bit.
        u64::from_be_bytes(unsafe { self.0.as_ptr().add(bit / 8).cast::<[u8; 8]>().read() }) << (bit % 8)
    }
}

//! The scan as plain bits: without stuffed zeros, fill bytes and restart markers.

use std::ops::Range;

use super::position::CHUNK;
use crate::header::Frame;

/// The most bits that one look-up takes, so that a window serves four.
pub const MAX_BITS: usize = Bits::WINDOW / 4;
/// Zeros after the last byte: room for a chunk of look-ups from just past the end, and for one more window.
const PADDING: usize = 1 + CHUNK * 64 * MAX_BITS / 8 + 8;
const FIRST_RESTART: u8 = 0xD0;
/// Some encoders leave a few bytes after an interval's last MCU. More than this may mean lost MCUs.
const MAX_STRAY_BYTES: usize = 16;

/// The cause given for spare bytes that are taken for lost MCUs.
pub const SURPLUS: &str = "it holds more data than its pixels need";

/// A copy of the scans in which a bit's place is a plain number.
#[derive(Default)]
pub struct BitStream {
    bytes: Vec<u8>,
    /// The bit at which each restart interval starts, and then the bit at which the last one ends.
    bounds: Vec<u32>,
    /// Whether the copy stopped at a restart marker that was out of turn.
    lost_restart: bool,
}

impl BitStream {
    /// Copies a plain frame's scan, or at least `wanted` bits of it.
    pub fn load(&mut self, frame: &Frame, wanted: usize) {
        self.clear();
        self.append(frame.scan, frame.mcus().div_ceil(frame.restart_interval), wanted);
        self.finish();
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.clear();
        self.bounds.push(0);
        self.lost_restart = false;
    }

    /// Copies a scan of so many `intervals` up to the marker that ends it, or until at least `wanted` bits are in.
    /// Returns what follows.
    pub fn append<'a>(&mut self, mut rest: &'a [u8], intervals: usize, wanted: usize) -> &'a [u8] {
        let mut interval = 0;
        while self.bytes.len() * 8 < wanted {
            let plain = memchr::memchr(0xFF, rest).unwrap_or(rest.len());
            self.bytes.extend_from_slice(&rest[..plain]);
            rest = &rest[plain..];
            let Some(marker) = rest.iter().position(|&byte| byte != 0xFF) else { break };
            match rest[marker] {
                0 => self.bytes.push(0xFF),
                restart @ FIRST_RESTART..=0xD7 if interval + 1 < intervals => {
                    self.lost_restart = usize::from(restart - FIRST_RESTART) != interval % 8;
                    if self.lost_restart {
                        break;
                    }
                    self.end_interval();
                    interval += 1;
                }
                _ => break,
            }
            rest = &rest[marker + 1..];
        }
        self.end_interval();
        rest
    }

    /// Makes it ready to be read.
    pub fn finish(&mut self) {
        self.bytes.resize(self.bytes.len() + PADDING, 0);
    }

    /// How many restart intervals it holds.
    pub fn intervals(&self) -> usize {
        self.bounds.len() - 1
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

    /// The bytes that an interval has left after its last MCU, or 0 if they are few. A run of one byte at the
    /// end is padding.
    pub fn spare_bytes(&self, bits: Range<usize>) -> usize {
        let stray = &self.bytes[bits.start.div_ceil(8)..bits.end / 8];
        let padding = stray.iter().rev().take_while(|&byte| Some(byte) == stray.last()).count();
        if stray.len() - padding > MAX_STRAY_BYTES { stray.len() } else { 0 }
    }

    /// Whether only ones lie between `bit` and the next whole byte, as an encoder leaves them after its last MCU.
    pub fn is_closed_at(&self, bit: usize) -> bool {
        self.bits().window(bit).leading_ones() as usize >= bit.next_multiple_of(8) - bit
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

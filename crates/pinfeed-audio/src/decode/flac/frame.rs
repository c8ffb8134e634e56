//! FLAC's frames, which have a header and a checksum, and no length.

use std::io;
use std::ops::Range;

use symphonia::core::checksum::{Crc8Ccitt, Crc16Ansi};
use symphonia::core::io::Monitor;

use crate::decode::reader::{Reader, big_endian};
use crate::decode::signal::Signal;

/// The most headers, and the most ends of each, that are tried in looking for an intact frame.
pub const MAX_TRIES: usize = 16;
const MAX_HEADER: usize = 16;
const RATES: [u32; 12] =
    [0, 88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];
const BITS: [u32; 8] = [0, 8, 12, 1, 16, 20, 24, 32];

/// What all frames of a file have in common. Bytes that only look like a header seldom have it too.
#[derive(Clone, Copy)]
pub struct Framing {
    pub signal: Signal,
    pub bits: u32,
    /// The samples in a frame, where a header counts frames and not samples.
    pub block_len: u64,
    pub max_frame_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub byte: u64,
    pub first_sample: u64,
    pub end_sample: u64,
    /// Whether one channel holds the difference of two, which takes a bit more.
    pub has_side_channel: bool,
}

impl Framing {
    /// The frame whose header is at `byte`.
    pub fn frame_at(&self, reader: &mut Reader<'_>, byte: u64) -> io::Result<Option<Frame>> {
        Ok(self.parse(reader.at(byte, MAX_HEADER)?, byte))
    }

    /// The frame after `frame`, if that is intact.
    pub fn successor(&self, reader: &mut Reader<'_>, frame: &Frame) -> io::Result<Option<Frame>> {
        let (mut checksum, mut summed) = (Crc16Ansi::new(0), frame.byte);
        reader.find(frame.byte + 1..frame.byte + self.max_frame_bytes + 1, 0xff, |reader, byte| {
            let next = self.frame_at(reader, byte)?.filter(|next| next.first_sample == frame.end_sample);
            // Compressed bytes may look like the very header that comes next. The checksum tells.
            if next.is_some() {
                checksum.process_buf_bytes(reader.at(summed, (byte - summed) as usize)?);
                summed = byte;
            }
            Ok(next.filter(|_| checksum.crc() == 0))
        })
    }

    /// The first intact frame that starts in `bytes`, other than the file's last.
    pub fn first_in(&self, reader: &mut Reader<'_>, mut bytes: Range<u64>) -> io::Result<Option<Frame>> {
        for _ in 0..MAX_TRIES {
            let Some(frame) = reader.find(bytes.clone(), 0xff, |reader, byte| self.frame_at(reader, byte))?
            else {
                break;
            };
            if self.successor(reader, &frame)?.is_some() {
                return Ok(Some(frame));
            }
            bytes.start = frame.byte + 1;
        }
        Ok(None)
    }

    #[inline]
    fn parse(&self, header: &[u8], byte: u64) -> Option<Frame> {
        let (&[0xff, sync @ (0xf8 | 0xf9), sizes, layout, lead], mut rest) = header.split_first_chunk()?
        else {
            return None;
        };
        let mut take = |len: usize| rest.split_off(..len).map(big_endian);
        let (channels, bits) = (usize::from(layout >> 4), BITS[usize::from(layout >> 1 & 7)]);
        let has_side_channel = (8..=10).contains(&channels);
        if self.signal.channels != if has_side_channel { 2 } else { channels + 1 }
            || bits != 0 && bits != self.bits
            || layout & 1 != 0
        {
            return None;
        }
        // The number is spelled as UTF-8 spells a character.
        let mut number = u64::from(lead & 0x7f_u8.checked_shr(lead.leading_ones())?);
        for _ in 1..lead.leading_ones() {
            number = number << 6 | take(1).filter(|byte| byte >> 6 == 2)? & 0x3f;
        }
        let len = match sizes >> 4 {
            0 => return None,
            1 => 192,
            code @ 2..=5 => 144 << code,
            6 => take(1)? + 1,
            7 => take(2)? + 1,
            code => 1 << code,
        };
        let rate = match sizes & 15 {
            12 => take(1)? * 1000,
            13 => take(2)?,
            14 => take(2)? * 10,
            code => u64::from(*RATES.get(usize::from(code))?),
        };
        take(1)?;
        let mut checksum = Crc8Ccitt::new(0);
        checksum.process_buf_bytes(&header[..header.len() - rest.len()]);
        if checksum.crc() != 0 || rate != 0 && rate != u64::from(self.signal.rate) {
            return None;
        }
        let first_sample = if sync == 0xf8 { number * self.block_len } else { number };
        Some(Frame { byte, first_sample, end_sample: first_sample + len, has_side_channel })
    }
}

/// Whether `frame` ends with its checksum.
pub fn is_intact(frame: &[u8]) -> bool {
    let mut checksum = Crc16Ansi::new(0);
    checksum.process_buf_bytes(frame);
    checksum.crc() == 0
}

/// The first length at which `bytes` end with their checksum, and each later one.
pub fn intact_lengths(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let mut checksum = Crc16Ansi::new(0);
    (1..=bytes.len()).filter(move |&len| {
        let before = checksum.crc();
        checksum.process_byte(bytes[len - 1]);
        before != 0 && checksum.crc() == 0
    })
}

//! The header of an MP3 frame, and the tag that an encoder puts in the first.

use crate::decode::reader::big_endian;

const MPEG_1_KBITS: [u32; 15] = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
const MPEG_2_KBITS: [u32; 15] = [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];

/// Every decoder's output lags by this many samples.
const DECODER_DELAY: u64 = 529;

#[derive(Clone, Copy)]
pub struct Header {
    pub rate: u32,
    pub channels: usize,
    pub bit_rate: u32,
    /// Of the whole frame.
    pub bytes: u64,
    has_checksum: bool,
}

impl Header {
    /// Of layer III, with a bit rate that the standard lists.
    pub fn parse([sync, kind, rates, mode]: [u8; 4]) -> Option<Self> {
        if sync != 0xff || kind & 0xe6 != 0xe2 {
            return None;
        }
        let (kbits, divisor) = match kind >> 3 & 3 {
            3 => (MPEG_1_KBITS, 1),
            2 => (MPEG_2_KBITS, 2),
            0 => (MPEG_2_KBITS, 4),
            _ => return None,
        };
        let mut header = Self {
            rate: [44_100, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? / divisor,
            channels: if mode >> 6 == 3 { 1 } else { 2 },
            bit_rate: kbits.get(usize::from(rates >> 4)).filter(|&&kbits| kbits > 0)? * 1000,
            bytes: 0,
            has_checksum: kind & 1 == 0,
        };
        header.bytes = header.bytes_of(1) + u64::from(rates >> 1 & 1);
        Some(header)
    }

    fn is_mpeg_1(&self) -> bool {
        self.rate >= 32_000
    }

    pub fn samples(&self) -> u64 {
        if self.is_mpeg_1() { 1152 } else { 576 }
    }

    /// What so many frames take at this bit rate. Some have a byte of padding to keep it.
    pub fn bytes_of(&self, frames: u64) -> u64 {
        frames * self.samples() / 8 * u64::from(self.bit_rate) / u64::from(self.rate)
    }

    fn side_info_bytes(&self) -> u64 {
        match (self.is_mpeg_1(), self.channels) {
            (true, 2) => 32,
            (false, 1) => 9,
            _ => 17,
        }
    }

    /// What the frame adds to the bit reservoir.
    pub fn payload_bytes(&self) -> u64 {
        self.bytes.saturating_sub(4 + 2 * u64::from(self.has_checksum) + self.side_info_bytes())
    }
}

/// A Xing, Info or VBRI tag, whose frame holds no sound.
#[derive(Clone, Copy, Default)]
pub struct Tag {
    /// Those after the tag's own.
    pub frames: Option<u64>,
    pub bytes: Option<u64>,
    /// The samples that are decoded before the sound, and after it.
    pub delay: u64,
    pub padding: u64,
}

impl Tag {
    pub fn parse(frame: &[u8], header: &Header) -> Option<Self> {
        // An encoder that writes to a pipe leaves the counts at 0.
        let count = |bytes: &[u8]| Some(big_endian(bytes)).filter(|&count| count > 0);
        if let Some([b'V', b'B', b'R', b'I', fields @ ..]) = frame.get(36..54) {
            return Some(Self { bytes: count(&fields[6..10]), ..Self::default() });
        }
        let mut rest = frame.get(4 + header.side_info_bytes() as usize..)?;
        if !matches!(rest.split_off(..4)?, b"Xing" | b"Info") {
            return None;
        }
        let flags = big_endian(rest.split_off(..4)?);
        let mut field = |flag: u64, len: usize| if flags & flag != 0 { rest.split_off(..len) } else { None };
        let (frames, bytes) = (field(1, 4).and_then(count), field(2, 4).and_then(count));
        let _table_and_quality = (field(4, 100), field(8, 4));
        let mut tag = Self { frames, bytes, ..Self::default() };
        if let Some(lame) = rest.get(..24).filter(|lame| matches!(&lame[..4], b"LAME" | b"Lavf" | b"Lavc")) {
            let gaps = big_endian(&lame[21..]);
            (tag.delay, tag.padding) =
                ((gaps >> 12) + DECODER_DELAY, (gaps & 0xfff).saturating_sub(DECODER_DELAY));
        }
        Some(tag)
    }
}

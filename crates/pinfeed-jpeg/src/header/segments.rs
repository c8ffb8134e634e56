//! Walks the marker segments up to a scan, and notes where each table lies.

use crate::Error;

pub const BASELINE: u8 = 0xC0;
pub const EXTENDED: u8 = 0xC1;
pub const PROGRESSIVE: u8 = 0xC2;
pub const LOSSLESS: u8 = 0xC3;
const HUFFMAN_TABLES: u8 = 0xC4;
pub const START_OF_IMAGE: u8 = 0xD8;
pub const END_OF_IMAGE: u8 = 0xD9;
pub const START_OF_SCAN: u8 = 0xDA;
const QUANTISATION_TABLES: u8 = 0xDB;
const RESTART_INTERVAL: u8 = 0xDD;
const JFIF: u8 = 0xE0;
const EXIF: u8 = 0xE1;
const ADOBE: u8 = 0xEE;

/// A Huffman code as the file gives it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CodeSpec<'a> {
    /// How many codes have each length, from 1 bit to 16.
    pub counts: &'a [u8; 16],
    /// The symbols, in the order of their codes.
    pub symbols: &'a [u8],
}

impl CodeSpec<'_> {
    fn checked(self, largest_symbol: u8) -> Result<Self, Error> {
        let share = |(shorter, &count): (usize, &u8)| u32::from(count) << (15 - shorter);
        let is_prefix_code =
            self.symbols.len() <= 256 && self.counts.iter().enumerate().map(share).sum::<u32>() <= 1 << 16;
        let is_possible = is_prefix_code && self.symbols.iter().all(|&symbol| symbol <= largest_symbol);
        is_possible.then_some(self).ok_or(Error::BadHeader("a Huffman table is impossible"))
    }
}

/// What the header says, before any judgement of whether we can decode it.
#[derive(Default)]
pub struct Segments<'a> {
    /// The frame's marker, which names the coding process.
    pub process: u8,
    pub precision: u8,
    pub width: u16,
    pub height: u16,
    /// For each component: its id, its sampling factors and its quantisation table.
    pub components: &'a [[u8; 3]],
    /// For each component of the scan: its id and its Huffman tables.
    pub scanned: &'a [[u8; 2]],
    /// The scan's first and last coefficient, and its bits. Some encoders of sequential files fill them wrongly.
    pub progression: [u8; 3],
    /// 64 steps in zigzag order, of one byte each or of two.
    quantisation: [Option<&'a [u8]>; 4],
    dc_codes: [Option<CodeSpec<'a>>; 4],
    ac_codes: [Option<CodeSpec<'a>>; 4],
    restart_interval: u16,
    pub is_jfif: bool,
    pub adobe_transform: Option<u8>,
    pub exif: Option<&'a [u8]>,
    /// The rest of the file, from the scan's first byte.
    pub scan: &'a [u8],
}

impl<'a> Segments<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let rest = bytes.strip_prefix(&[0xFF, START_OF_IMAGE]).ok_or(Error::NotJpeg)?;
        let mut segments = Self::default();
        segments.read_to_scan(rest)?.then_some(segments).ok_or(Error::BadHeader("it has no scan"))
    }

    /// Reads on from `rest`, and says whether it met a scan before the end marker.
    pub fn read_to_scan(&mut self, mut rest: &'a [u8]) -> Result<bool, Error> {
        loop {
            match next_marker(&mut rest)? {
                END_OF_IMAGE => return Ok(false),
                0x01 | 0xD0..=START_OF_IMAGE => {} // These markers have no body.
                START_OF_SCAN => {
                    self.read_scan_header(next_body(&mut rest)?)?;
                    self.scan = rest;
                    return Ok(true);
                }
                marker => self.read_segment(marker, next_body(&mut rest)?)?,
            }
        }
    }

    /// The MCUs from one restart to the next, in a scan of `all`.
    pub fn restart_interval(&self, all: usize) -> usize {
        if self.restart_interval == 0 { all } else { self.restart_interval.into() }
    }

    pub fn quantisation_of(&self, component: usize) -> Result<&'a [u8], Error> {
        defined(&self.quantisation, self.components[component][2])
            .ok_or(Error::BadHeader("a quantisation table is missing"))
    }

    /// The one that a scan's `ids` name, if it is defined. It is a prefix code, with no symbol above 15.
    pub fn dc_code(&self, ids: u8) -> Result<Option<CodeSpec<'a>>, Error> {
        defined(&self.dc_codes, ids >> 4).map(|code| code.checked(15)).transpose()
    }

    /// The one that a scan's `ids` name, if it is defined. It is a prefix code.
    pub fn ac_code(&self, ids: u8) -> Result<Option<CodeSpec<'a>>, Error> {
        defined(&self.ac_codes, ids & 15).map(|code| code.checked(u8::MAX)).transpose()
    }

    /// With Huffman or arithmetic codes.
    pub fn is_progressive(&self) -> bool {
        matches!(self.process, PROGRESSIVE | 0xCA)
    }

    fn read_segment(&mut self, marker: u8, body: &'a [u8]) -> Result<(), Error> {
        match marker {
            0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF => self.read_frame_header(marker, body)?,
            HUFFMAN_TABLES => {
                self.read_codes(body).ok_or(Error::BadHeader("a Huffman table is malformed"))?
            }
            QUANTISATION_TABLES => {
                self.read_quantisation(body).ok_or(Error::BadHeader("a quantisation table is malformed"))?;
            }
            RESTART_INTERVAL => {
                let interval =
                    body.try_into().or(Err(Error::BadHeader("its restart interval is malformed")))?;
                self.restart_interval = u16::from_be_bytes(interval);
            }
            JFIF => self.is_jfif |= body.starts_with(b"JFIF\0"),
            EXIF => self.exif = self.exif.or(body.strip_prefix(b"Exif\0\0")),
            ADOBE if body.starts_with(b"Adobe") => self.adobe_transform = body.get(11).copied(),
            _ => {}
        }
        Ok(())
    }

    fn read_frame_header(&mut self, marker: u8, body: &'a [u8]) -> Result<(), Error> {
        let malformed = Error::BadHeader("its frame header is malformed");
        if self.process != 0 {
            return Err(Error::BadHeader("it has two frame headers"));
        }
        let Some((&[precision, h1, h0, w1, w0, count], components)) = body.split_first_chunk() else {
            return Err(malformed);
        };
        if count == 0 || components.len() != 3 * usize::from(count) {
            return Err(malformed);
        }
        self.process = marker;
        self.precision = precision;
        self.height = u16::from_be_bytes([h1, h0]);
        self.width = u16::from_be_bytes([w1, w0]);
        self.components = components.as_chunks().0;
        if self.width == 0 || self.height == 0 {
            return Err(Error::BadHeader("its width or height is 0"));
        }
        Ok(())
    }

    fn read_scan_header(&mut self, body: &'a [u8]) -> Result<(), Error> {
        if self.process == 0 {
            return Err(Error::BadHeader("it has no frame header"));
        }
        match body {
            [count @ 1..=4, scanned @ .., first, last, bits] if scanned.len() == 2 * usize::from(*count) => {
                (self.scanned, self.progression) = (scanned.as_chunks().0, [*first, *last, *bits]);
                Ok(())
            }
            _ => Err(Error::BadHeader("its scan header is malformed")),
        }
    }

    fn read_codes(&mut self, mut body: &'a [u8]) -> Option<()> {
        while let Some((&id, rest)) = body.split_first() {
            let (counts, rest) = rest.split_first_chunk::<16>()?;
            let (symbols, rest) = rest.split_at_checked(counts.iter().map(|&n| usize::from(n)).sum())?;
            let codes = match id >> 4 {
                0 => &mut self.dc_codes,
                1 => &mut self.ac_codes,
                _ => return None,
            };
            *codes.get_mut(usize::from(id & 15))? = Some(CodeSpec { counts, symbols });
            body = rest;
        }
        Some(())
    }

    fn read_quantisation(&mut self, mut body: &'a [u8]) -> Option<()> {
        while let Some((&id, rest)) = body.split_first() {
            let (steps, rest) = rest.split_at_checked(if id >> 4 == 0 { 64 } else { 128 })?;
            *self.quantisation.get_mut(usize::from(id & 15))? = Some(steps);
            body = rest;
        }
        Some(())
    }
}

fn defined<T: Copy>(tables: &[Option<T>], id: u8) -> Option<T> {
    *tables.get(usize::from(id))?
}

/// Passes over fill bytes, and over the stray bytes that some writers leave between segments.
pub fn next_marker(rest: &mut &[u8]) -> Result<u8, Error> {
    let is_marker = |pair: &[u8]| pair[0] == 0xFF && !matches!(pair[1], 0x00 | 0xFF);
    let at = rest.windows(2).position(is_marker).ok_or(Error::CutHeader)?;
    let marker = rest[at + 1];
    *rest = &rest[at + 2..];
    Ok(marker)
}

pub fn next_body<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let (&len, after) = rest.split_first_chunk().ok_or(Error::CutHeader)?;
    // The length counts its own two bytes.
    let len = usize::from(u16::from_be_bytes(len).saturating_sub(2));
    let (body, after) = after.split_at_checked(len).ok_or(Error::CutHeader)?;
    *rest = after;
    Ok(body)
}

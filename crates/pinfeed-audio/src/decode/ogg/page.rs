//! Ogg's pages, and the packets that run over them.

use std::{io, mem};

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::decode::error::Result;
use crate::decode::reader::{Reader, little_endian};

const HEADER_BYTES: usize = 27;

/// A page whose checksum is right.
#[derive(Clone, Copy)]
pub struct Page {
    pub byte: u64,
    pub end: u64,
    pub stream: u32,
    /// The number of the sample after those of the last packet that ends here, if one does.
    pub granule: Option<u64>,
    pub is_first: bool,
    pub is_last: bool,
    /// Whether some packet both starts and ends here.
    pub has_whole_packet: bool,
    is_continuation: bool,
    sequence: u32,
    segments: usize,
}

impl Page {
    pub fn at(reader: &mut Reader<'_>, byte: u64) -> io::Result<Option<Self>> {
        let Some(mut header @ [b'O', b'g', b'g', b'S', 0, flags, .., segments]) =
            reader.array::<HEADER_BYTES>(byte)?
        else {
            return Ok(None);
        };
        let (segments, is_continuation) = (usize::from(segments), flags & 1 != 0);
        let sizes = reader.at(byte + HEADER_BYTES as u64, segments)?;
        let ends = sizes.iter().filter(|&&size| size < 255).count();
        let len = segments + sizes.iter().map(|&size| usize::from(size)).sum::<usize>();
        let expected = little_endian(&header[22..26]) as u32;
        header[22..26].fill(0);
        let (mut checksum, rest) = (Crc32::new(0), reader.at(byte + HEADER_BYTES as u64, len)?);
        checksum.process_buf_bytes(&header);
        checksum.process_buf_bytes(rest);
        Ok((rest.len() == len && checksum.crc() == expected).then(|| Self {
            byte,
            end: byte + (HEADER_BYTES + len) as u64,
            stream: little_endian(&header[14..18]) as u32,
            granule: Some(little_endian(&header[6..14])).filter(|&granule| ends > 0 && granule < 1 << 62),
            is_first: flags & 2 != 0,
            is_last: flags & 4 != 0,
            has_whole_packet: ends > usize::from(is_continuation),
            is_continuation,
            sequence: little_endian(&header[18..22]) as u32,
            segments,
        }))
    }

    /// The sizes of its segments, and their bytes.
    pub fn content<'a>(&self, reader: &'a mut Reader<'_>) -> io::Result<(&'a [u8], &'a [u8])> {
        let start = self.byte + HEADER_BYTES as u64;
        Ok(reader.at(start, (self.end - start) as usize)?.split_at(self.segments))
    }
}

/// Reads one stream's packets, from the first that starts on a given page.
pub struct Packets {
    stream: u32,
    position: u64,
    /// That of the page before.
    sequence: Option<u32>,
    /// The start of a packet that goes on. `None` while that start lies before the first page.
    unfinished: Option<Vec<u8>>,
}

impl Packets {
    pub fn new(stream: u32, position: u64) -> Self {
        Self { stream, position, sequence: None, unfinished: None }
    }

    /// The stream's next page, and the packets that end on it, less empty ones.
    pub fn next_page(&mut self, reader: &mut Reader<'_>) -> Result<(Page, Vec<Vec<u8>>)> {
        let page = loop {
            let fault =
                if self.position + (1 << 16) > reader.len() { "cut short or damaged" } else { "damaged" };
            let page = Page::at(reader, self.position)?;
            let page = page
                .ok_or_else(|| format!("the Ogg file is {fault}, in the page at byte {}", self.position))?;
            self.position = page.end;
            if page.stream == self.stream {
                break page;
            }
        };
        if self.sequence.replace(page.sequence).is_some_and(|before| before.wrapping_add(1) != page.sequence)
        {
            return Err(
                format!("the Ogg file is damaged: a page is missing before byte {}", page.byte).into()
            );
        }
        if !page.is_continuation {
            self.unfinished = Some(Vec::new());
        }
        let ((sizes, mut bytes), mut packets) = (page.content(reader)?, Vec::new());
        for &size in sizes {
            let segment = bytes.split_off(..usize::from(size)).unwrap_or_default();
            if let Some(packet) = &mut self.unfinished {
                packet.extend_from_slice(segment);
            }
            if size < 255 {
                packets.push(mem::take(self.unfinished.get_or_insert_default()));
            }
        }
        packets.retain(|packet| !packet.is_empty());
        Ok((page, packets))
    }
}

//! A file as the `parquet` crate reads one.

use std::io::{self, Cursor};
use std::ops::Range;

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use pinfeed_io::Blob;

/// Most footers are within this many last bytes, and so cost no second request.
pub const TAIL_BYTES: u64 = 64 << 10;
const MAX_FOOTER_BYTES: u32 = 256 << 20;

/// Where a chunk's pages lie.
pub fn range_of(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
    start..start.saturating_add(chunk.compressed_size() as u64)
}

/// It has one part of the file at hand.
pub struct Reader {
    file: Blob,
    range: Range<u64>,
    bytes: Bytes,
}

impl Reader {
    pub fn with(file: &Blob, range: Range<u64>) -> io::Result<Self> {
        Ok(Self { file: file.clone(), bytes: Bytes::from_owner(file.read_unnamed(range.clone())?), range })
    }

    /// The part at hand is the file's end.
    pub fn check_footer(&self) -> Result<(), &'static str> {
        match self.bytes.last_chunk() {
            Some(&[a, b, c, d, b'P', b'A', b'R', b'1'])
                if u32::from_le_bytes([a, b, c, d]) <= MAX_FOOTER_BYTES =>
            {
                Ok(())
            }
            Some([.., b'P', b'A', b'R', b'1']) => Err("its footer is over the limit of 256 MiB"),
            Some([_, _, _, _, b'P', b'A', b'R', b'E']) => Err("the file is encrypted"),
            _ => Err("this is not a Parquet file, or it is cut short"),
        }
    }
}

impl Length for Reader {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for Reader {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let len = if self.range.contains(&start) { self.range.end - start } else { 0 };
        self.get_bytes(start, len as usize).map(Cursor::new)
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes> {
        let end = start.saturating_add(len as u64);
        if self.range.start <= start && end <= self.range.end {
            return Ok(self
                .bytes
                .slice((start - self.range.start) as usize..(end - self.range.start) as usize));
        }
        Ok(Bytes::from_owner(self.file.read_unnamed(start..end)?))
    }
}

//! A window that moves over a file, so that small reads near each other cost one.

use std::io;
use std::ops::Range;

use pinfeed_files::{Blob, Bytes};

/// Up to this size, reading all of a file costs about as much as finding a part of it.
pub const LONG_BYTES: u64 = 512 << 10;

const FIRST_WINDOW: usize = 32 << 10;
const LARGEST_WINDOW: usize = 1 << 20;
/// What a search looks through at a time.
const STRIDE: usize = 4 << 10;

pub struct Reader<'a> {
    file: &'a Blob,
    window: Bytes,
    window_start: u64,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Blob) -> Self {
        Self { file, window: Bytes::default(), window_start: 0 }
    }

    pub fn file(&self) -> &'a Blob {
        self.file
    }

    pub fn len(&self) -> u64 {
        self.file.len()
    }

    /// `len` bytes, or as many as there are before the file's end.
    pub fn at(&mut self, position: u64, len: usize) -> io::Result<&[u8]> {
        let (start, end) = (position.min(self.len()), position.saturating_add(len as u64).min(self.len()));
        if let Some(whole) = self.file.as_slice() {
            return Ok(&whole[start as usize..end as usize]);
        }
        let window_end = self.window_start + self.window.len() as u64;
        if start < self.window_start || end > window_end {
            // The window grows while reading goes straight on, which saves requests to a server.
            let goes_on = (self.window_start..window_end + STRIDE as u64).contains(&start);
            let size = if goes_on { 2 * self.window.len() } else { 0 }.clamp(FIRST_WINDOW, LARGEST_WINDOW);
            self.window = self.file.read_unnamed(start..(start + size.max(len) as u64).min(self.len()))?;
            self.window_start = start;
        }
        Ok(&self.window[(start - self.window_start) as usize..(end - self.window_start) as usize])
    }

    /// `None` if the file ends first.
    pub fn array<const N: usize>(&mut self, position: u64) -> io::Result<Option<[u8; N]>> {
        Ok(self.at(position, N)?.try_into().ok())
    }

    /// The first position in `range` that holds `byte` and that `parse` makes something of.
    pub fn find<T>(
        &mut self,
        range: Range<u64>,
        byte: u8,
        mut parse: impl FnMut(&mut Self, u64) -> io::Result<Option<T>>,
    ) -> io::Result<Option<T>> {
        let (mut position, end) = (range.start, range.end.min(self.len()));
        while position < end {
            let bytes = self.at(position, (end - position).min(STRIDE as u64) as usize)?;
            let Some(offset) = memchr::memchr(byte, bytes) else {
                position += bytes.len() as u64;
                continue;
            };
            if let Some(found) = parse(self, position + offset as u64)? {
                return Ok(Some(found));
            }
            position += offset as u64 + 1;
        }
        Ok(None)
    }

    /// As [`find`](Self::find), from the end of `range` backwards.
    pub fn find_last<T>(
        &mut self,
        range: Range<u64>,
        byte: u8,
        mut parse: impl FnMut(&mut Self, u64) -> io::Result<Option<T>>,
    ) -> io::Result<Option<T>> {
        let mut end = range.end.min(self.len());
        while end > range.start {
            let start = end.saturating_sub(2 * STRIDE as u64).max(range.start);
            let mut unseen = (end - start) as usize;
            while let Some(offset) = memchr::memrchr(byte, self.at(start, unseen)?) {
                if let Some(found) = parse(self, start + offset as u64)? {
                    return Ok(Some(found));
                }
                unseen = offset;
            }
            end = start;
        }
        Ok(None)
    }
}

/// The number that up to 8 bytes spell, the lowest first.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

//! Reading a [`Blob`] straight on from some offset, as the lanes of a stream do.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use crate::{Blob, Bytes, url};

/// Reads start small, as a header may be all that is wanted, and grow fourfold up to the largest.
const FIRST_WINDOW: u64 = 4 << 10;
const LARGEST_WINDOW: u64 = 128 << 10;
const LARGEST_FAR_WINDOW: u64 = 1 << 20;

/// A cursor that holds no file open, since there may be thousands. Its reads go through the fetcher and the disk cache.
pub struct Onward {
    blob: Blob,
    window: Bytes,
    used: usize,
    /// What is read next.
    next: Range<u64>,
    /// Reading is sure to get this far.
    end: u64,
}

impl Blob {
    /// A cursor at the start of `range`. It fetches ahead within that, and can read past it.
    pub fn onward(&self, range: Range<u64>) -> Onward {
        let next = range.start..range.start.saturating_add(FIRST_WINDOW).min(self.len());
        Onward { blob: self.clone(), window: Bytes::default(), used: 0, next, end: range.end.min(self.len()) }
    }
}

impl BufRead for Onward {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.window.len() && !self.next.is_empty() {
            let (Range { start, end }, is_far) = (self.next.clone(), url::is_url(self.blob.path()));
            let len = (4 * (end - start)).min(if is_far { LARGEST_FAR_WINDOW } else { LARGEST_WINDOW });
            let after = end..self.blob.len().min(end + len);
            if end < self.end {
                self.blob.plan(&mut std::iter::once(after.clone()));
            }
            (self.window, self.used, self.next) = (self.blob.read_unnamed(start..end)?, 0, after);
        }
        Ok(&self.window[self.used..])
    }

    fn consume(&mut self, count: usize) {
        self.used += count;
    }
}

impl Read for Onward {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

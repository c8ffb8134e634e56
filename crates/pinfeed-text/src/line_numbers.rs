//! The number of the line at an offset, for messages. Lanes start in the middle of files, and do not know it.

use std::io::{self, BufRead, Read};

use parking_lot::Mutex;
use pinfeed_files::Blob;

const STRIDE: u64 = 1 << 20;

/// However many lines are bad, a file is counted through once.
#[derive(Default)]
pub struct LineNumbers {
    /// For each stride that has been counted, the line breaks up to its end.
    breaks: Mutex<Vec<Breaks>>,
}

impl LineNumbers {
    /// From 1.
    pub fn at(&self, file: &Blob, offset: u64) -> io::Result<u64> {
        let (mut breaks, whole) = (self.breaks.lock(), (offset / STRIDE) as usize);
        let start = breaks.len().min(whole) as u64 * STRIDE;
        let mut reader = file.onward(start..offset);
        while breaks.len() < whole {
            let total = breaks.last().copied().unwrap_or_default().and(reader.by_ref().take(STRIDE))?;
            breaks.push(total);
        }
        let before = breaks[..whole].last().copied().unwrap_or_default();
        Ok(1 + before.and(reader.take(offset % STRIDE))?.count)
    }
}

#[derive(Clone, Copy, Default)]
struct Breaks {
    count: u64,
    last_byte: u8,
}

impl Breaks {
    /// These and those of the text that follows them. CRLF is one.
    fn and(mut self, mut text: impl BufRead) -> io::Result<Self> {
        while let buffer @ &[.., last_byte] = text.fill_buf()? {
            let before = |at| buffer[..at].last().copied().unwrap_or(self.last_byte);
            let found = memchr::memchr2_iter(b'\n', b'\r', buffer);
            let count = found.filter(|&at| [before(at), buffer[at]] != *b"\r\n").count();
            self = Self { count: self.count + count as u64, last_byte };
            let len = buffer.len();
            text.consume(len);
        }
        Ok(self)
    }
}

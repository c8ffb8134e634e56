//! The number of the line at an offset, for messages. Lanes start in the middle of files, and do not know it.

use std::io::{self, BufRead, Read};

use parking_lot::Mutex;
use pinfeed_files::Blob;

const STRIDE: u64 = 1 << 20;

/// However many lines are bad, a file is counted through once.
#[derive(Default)]
pub struct LineNumbers {
    /// For each stride that has been counted, the line breaks up to its end.
    breaks: Mutex<Vec<u64>>,
}

impl LineNumbers {
    /// From 1.
    pub fn at(&self, file: &Blob, offset: u64) -> io::Result<u64> {
        let (mut breaks, whole) = (self.breaks.lock(), (offset / STRIDE) as usize);
        let before = |breaks: &[u64], strides: usize| strides.checked_sub(1).map_or(0, |last| breaks[last]);
        let start = breaks.len().min(whole) as u64 * STRIDE;
        let mut reader = file.onward(start..offset);
        while breaks.len() < whole {
            let total = before(&breaks, breaks.len()) + count(reader.by_ref().take(STRIDE))?;
            breaks.push(total);
        }
        Ok(1 + before(&breaks, whole) + count(reader.take(offset % STRIDE))?)
    }
}

fn count(mut text: impl BufRead) -> io::Result<u64> {
    let mut breaks = 0;
    while let buffer @ [_, ..] = text.fill_buf()? {
        let len = buffer.len();
        breaks += memchr::memchr_iter(b'\n', buffer).count() as u64;
        text.consume(len);
    }
    Ok(breaks)
}

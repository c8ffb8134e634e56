//! A [`Blob`] as `Read` and `Seek`, for parsers.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::file::OpenFile;
use crate::{Blob, Bytes};

/// The size of a read after a seek, and the size that it doubles up to while reading goes straight on.
const FIRST_WINDOW: u64 = 4 << 10;
const LARGEST_WINDOW: u64 = 256 << 10;

/// Where a request takes this long, reading on through up to `LARGEST_FAR_WINDOW` is quicker than skipping it.
const FAR: Duration = Duration::from_millis(10);
const LARGEST_FAR_WINDOW: u64 = 2 << 20;

/// A buffered cursor over a [`Blob`]. Unless that is in memory, the cursor keeps its file open.
#[derive(Clone, Debug)]
pub struct BlobReader {
    blob: Blob,
    file: Option<Arc<OpenFile>>,
    position: u64,
    /// The bytes at hand, from `window_start` on.
    window: Bytes,
    window_start: u64,
    /// The quickest of the reads from something other than a file.
    quickest: Option<Duration>,
}

impl Blob {
    /// A cursor at the start of the file, for parsers that take `Read` and `Seek`.
    pub fn reader(&self) -> BlobReader {
        BlobReader::new(self.clone(), self.whole())
    }

    /// A cursor for one pass on opening. It reads rather than touch the mapping, where each fault would
    /// bring in far more than a header and count as this process's memory.
    pub fn scanner(&self) -> BlobReader {
        BlobReader::new(self.clone(), self.whole().filter(|_| self.is_preloaded()))
    }
}

impl BlobReader {
    fn new(blob: Blob, whole: Option<Bytes>) -> Self {
        Self {
            blob,
            file: None,
            position: 0,
            window: whole.unwrap_or_default(),
            window_start: 0,
            quickest: None,
        }
    }

    fn move_window(&mut self) -> io::Result<()> {
        let last_len = self.window.len() as u64;
        let gap = self.position.abs_diff(self.window_start + last_len);
        let len = match self.quickest {
            Some(time) if time > FAR && gap < LARGEST_FAR_WINDOW => (4 * last_len).min(LARGEST_FAR_WINDOW),
            _ if gap < FIRST_WINDOW => (2 * last_len).min(LARGEST_WINDOW),
            _ => 0,
        };
        let range = self.position..self.blob.len().min(self.position + len.max(FIRST_WINDOW));
        self.window = match (self.blob.content(), &self.file) {
            (Some(content), _) => {
                let (began, window) = (Instant::now(), content.read_once(range)?);
                self.quickest = self.quickest.into_iter().chain([began.elapsed()]).min();
                window
            }
            (None, Some(file)) => file.read(range)?,
            (None, None) => self.file.insert(Arc::new(self.blob.reopen()?)).read(range)?,
        };
        self.window_start = self.position;
        Ok(())
    }
}

impl BufRead for BlobReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position >= self.blob.len() {
            return Ok(&[]);
        }
        if !(self.window_start..self.window_start + self.window.len() as u64).contains(&self.position) {
            self.move_window()?;
        }
        Ok(&self.window[(self.position - self.window_start) as usize..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count as u64;
    }
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for BlobReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.blob.len().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

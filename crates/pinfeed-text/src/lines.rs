//! Cutting bytes into lines of a bounded length.

use std::io::{self, BufRead};

use pinfeed_core::BoxError;

/// The most that a document may take as it is stored.
pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;

pub fn too_large() -> BoxError {
    format!("the document is over the limit of {} MiB", MAX_DOCUMENT_BYTES >> 20).into()
}

pub struct Lines<R> {
    reader: R,
    /// That of the reader.
    offset: u64,
    /// No line starts at or after this.
    end: u64,
    is_inside_line: bool,
}

impl<R: BufRead> Lines<R> {
    /// The lines that start before `end`. Where the reader `is_inside_line`, that one is left out.
    pub fn new(reader: R, offset: u64, end: u64, is_inside_line: bool) -> Self {
        Self { reader, offset, end, is_inside_line }
    }

    /// Gives the next line's offset, and what `take` makes of it, or of `None` for one past the limit.
    pub fn next<T>(&mut self, take: impl FnOnce(Option<&[u8]>) -> T) -> io::Result<Option<(u64, T)>> {
        while self.is_inside_line && self.offset < self.end {
            let buffer = self.reader.fill_buf()?;
            let found = memchr::memchr(b'\n', buffer);
            self.is_inside_line = found.is_none() && !buffer.is_empty();
            let len = found.map_or(buffer.len(), |at| at + 1);
            self.consume(len);
        }
        let (start, mut line) = (self.offset, Vec::new());
        if start >= self.end {
            return Ok(None);
        }
        loop {
            let buffer = self.reader.fill_buf()?;
            let found = memchr::memchr(b'\n', buffer);
            let (part, len) =
                (&buffer[..found.unwrap_or(buffer.len())], found.map_or(buffer.len(), |at| at + 1));
            if line.len() + part.len() > MAX_DOCUMENT_BYTES {
                // The rest is passed over only if the loader goes on.
                self.is_inside_line = true;
                return Ok(Some((start, take(None))));
            }
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then(|| (start, take(Some(&line)))));
            }
            if found.is_some() {
                // Most lines lie whole in the buffer, and are not copied.
                let whole = if line.is_empty() { part } else { (line.extend_from_slice(part), &line[..]).1 };
                let taken = take(Some(whole));
                self.consume(len);
                return Ok(Some((start, taken)));
            }
            line.extend_from_slice(part);
            self.consume(len);
        }
    }

    fn consume(&mut self, len: usize) {
        self.reader.consume(len);
        self.offset += len as u64;
    }
}

/// A line's text without its ending, or `None` if it is blank.
pub fn text_of(line: Option<&[u8]>) -> Result<Option<&str>, BoxError> {
    let text = utf8(line.ok_or_else(too_large)?)?;
    // Files that were joined with `cat` have a byte-order mark at each seam.
    let text = text.strip_suffix('\r').unwrap_or(text).trim_start_matches('\u{feff}');
    Ok((!text.trim_start().is_empty()).then_some(text))
}

pub fn utf8(bytes: &[u8]) -> Result<&str, BoxError> {
    str::from_utf8(bytes).map_err(|cause| {
        format!(
            "it is not UTF-8 after its first {} bytes; convert the file with `iconv`",
            cause.valid_up_to()
        )
        .into()
    })
}

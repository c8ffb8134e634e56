//! Cutting bytes into lines of a bounded length. A line ends in LF, CRLF or CR, as in Python.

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
    /// Whether the last byte was a carriage return, so that a line feed would belong to it.
    is_after_return: bool,
}

impl<R: BufRead> Lines<R> {
    /// The lines that start before `end`. Where the reader `is_inside_line`, that one is left out.
    pub fn new(reader: R, offset: u64, end: u64, is_inside_line: bool) -> Self {
        Self { reader, offset, end, is_inside_line, is_after_return: false }
    }

    /// Gives the next line's offset, and what `take` makes of it, or of `None` for one past the limit.
    pub fn next<T>(&mut self, take: impl FnOnce(Option<&[u8]>) -> T) -> io::Result<Option<(u64, T)>> {
        while self.is_inside_line && self.offset < self.end {
            let buffer = self.reader.fill_buf()?;
            let (part, ending) = first_line(buffer);
            self.is_inside_line = ending.is_none() && !buffer.is_empty();
            let len = part.len();
            self.consume(len, ending);
        }
        if self.is_after_return && self.offset < self.end && self.reader.fill_buf()?.starts_with(b"\n") {
            self.consume(0, Some(b'\n'));
        }
        let (start, mut line) = (self.offset, Vec::new());
        if start >= self.end {
            return Ok(None);
        }
        loop {
            let buffer = self.reader.fill_buf()?;
            let (part, ending) = first_line(buffer);
            let len = part.len();
            if line.len() + len > MAX_DOCUMENT_BYTES {
                // The rest is passed over only if the loader goes on.
                self.is_inside_line = true;
                return Ok(Some((start, take(None))));
            }
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then(|| (start, take(Some(&line)))));
            }
            if ending.is_some() {
                // Most lines lie whole in the buffer, and are not copied.
                let whole = if line.is_empty() { part } else { (line.extend_from_slice(part), &line[..]).1 };
                let taken = take(Some(whole));
                self.consume(len, ending);
                return Ok(Some((start, taken)));
            }
            line.extend_from_slice(part);
            self.consume(len, None);
        }
    }

    fn consume(&mut self, text_len: usize, ending: Option<u8>) {
        let len = text_len + usize::from(ending.is_some());
        self.reader.consume(len);
        self.offset += len as u64;
        self.is_after_return = ending == Some(b'\r');
    }
}

/// The bytes before the first line break, and that break's first byte.
pub fn first_line(bytes: &[u8]) -> (&[u8], Option<u8>) {
    memchr::memchr2(b'\n', b'\r', bytes).map_or((bytes, None), |at| (&bytes[..at], Some(bytes[at])))
}

/// A line's text, or `None` if it is blank.
pub fn text_of(line: Option<&[u8]>) -> Result<Option<&str>, BoxError> {
    let text = utf8(line.ok_or_else(too_large)?)?;
    // Files that were joined with `cat` have a byte-order mark at each seam.
    let text = text.trim_start_matches('\u{feff}');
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

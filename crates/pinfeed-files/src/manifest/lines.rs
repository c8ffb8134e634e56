//! The lines of a manifest whose rows each take one.

use std::io::{BufRead, Read};

use pinfeed_core::BoxError;

use super::error::{MAX_ROW_BYTES, not_utf8, row_too_long};

/// A text, and the byte that ends its lines.
pub struct TextLines<R> {
    text: R,
    end: u8,
}

impl<R: BufRead> TextLines<R> {
    /// `head` is how `text` starts. It shows whether lines end in a carriage return alone, as on old Macs.
    pub fn new(text: R, head: &[u8]) -> Self {
        Self { text, end: if head.contains(&b'\r') && !head.contains(&b'\n') { b'\r' } else { b'\n' } }
    }

    /// Gives `take` each line that is not blank, and its number.
    pub fn for_each(
        mut self,
        mut take: impl FnMut(&str, u64) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        let mut bytes = Vec::new();
        for line in 1.. {
            bytes.clear();
            match self.text.by_ref().take(MAX_ROW_BYTES as u64 + 1).read_until(self.end, &mut bytes)? {
                0 => break,
                len if len > MAX_ROW_BYTES => return Err(row_too_long(line)),
                _ => {}
            }
            let row = trimmed(str::from_utf8(&bytes).map_err(|_| not_utf8(line))?);
            if !row.is_empty() {
                take(row, line)?;
            }
        }
        Ok(())
    }
}

/// Files that were joined with `cat` have a byte-order mark at each seam.
pub fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_end()
}

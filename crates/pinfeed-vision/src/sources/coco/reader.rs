//! Reading a JSON file through a window, so that no more of it is in memory than its longest entry.

use std::io::BufRead;

use pinfeed_core::{Error, Result};
use pinfeed_files::{Blob, Bytes};

use super::json::{Cursor, Stop};

const WINDOW_BYTES: u64 = 256 << 10;

/// The most that one entry of a list may take, or one member that is none of the three lists.
const MAX_ENTRY_BYTES: u64 = 128 << 20;

pub struct Reader<'a> {
    file: &'a Blob,
    pub position: u64,
    /// The bytes at hand, from `window_start` on. That is never past `position`.
    window: Bytes,
    window_start: u64,
}

/// Why a file cannot be read on.
pub enum Failure {
    Read(Error),
    /// With its place in the file.
    Syntax(u64, String),
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Blob, position: u64) -> Self {
        Self { file, position, window: Bytes::default(), window_start: position }
    }

    /// Has `read` take some text from the position on. It is called again whenever it needs more than is at hand.
    #[inline]
    pub fn read<T>(&mut self, read: impl Fn(&mut Cursor<'_>) -> Result<T, Stop>) -> Result<T, Failure> {
        loop {
            let rest = self.window.get((self.position - self.window_start) as usize..).unwrap_or_default();
            let mut cursor = Cursor::new(rest);
            match read(&mut cursor) {
                Ok(value) => {
                    self.position += cursor.at as u64;
                    return Ok(value);
                }
                Err(Stop::Bad(cause)) => {
                    return Err(Failure::Syntax(self.position + cursor.at as u64, cause));
                }
                Err(Stop::Short) => self.widen(rest.len() as u64)?,
            }
        }
    }

    fn widen(&mut self, too_few: u64) -> Result<(), Failure> {
        let left = self.file.len() - self.position;
        if too_few >= left {
            return Err(Failure::Syntax(
                self.position,
                "the file is cut short, or a bracket or a quote is not closed".into(),
            ));
        }
        if too_few >= MAX_ENTRY_BYTES {
            let cause =
                format!("a value is over the limit of {} MiB, or is not closed", MAX_ENTRY_BYTES >> 20);
            return Err(Failure::Syntax(self.position, cause));
        }
        let len = (2 * too_few).clamp(WINDOW_BYTES, MAX_ENTRY_BYTES).min(left);
        self.window = self.file.read(self.position..self.position + len).map_err(Failure::Read)?;
        self.window_start = self.position;
        Ok(())
    }
}

impl Failure {
    /// Says in which entry of which list it is.
    pub fn in_entry(self, list: &str, entry: usize) -> Self {
        match self {
            Self::Syntax(place, cause) => Self::Syntax(place, format!("{list}[{entry}]: {cause}")),
            other => other,
        }
    }

    pub fn into_error(self, file: &Blob) -> Error {
        match self {
            Self::Read(error) => error,
            Self::Syntax(place, cause) => match line_at(file, place) {
                Ok(line) => file.error(format!("line {line}, byte {place} of the file: {cause}")),
                Err(cause) => file.error(cause),
            },
        }
    }
}

fn line_at(file: &Blob, place: u64) -> std::io::Result<usize> {
    let (mut before, mut line) = (std::io::Read::take(file.scanner(), place), 1);
    while let bytes @ [_, ..] = before.fill_buf()? {
        line += bytes.iter().filter(|&&byte| byte == b'\n').count();
        let len = bytes.len();
        before.consume(len);
    }
    Ok(line)
}

//! The records of a CSV or TSV file, with the line that each starts on.
//!
//! `csv-core` splits them. It accepts any quoting, so one stray quote would swallow rows without a word;
//! that is checked here.

use std::io::{self, BufRead};

use csv_core::ReadRecordResult;
use pinfeed_core::BoxError;

use crate::manifest::error::{MAX_ROW_BYTES, row_too_long};

pub struct RecordReader<R> {
    text: R,
    parser: csv_core::Reader,
    delimiter: u8,
    lines: LineCounter,
    /// The current record as the file has it.
    raw: Vec<u8>,
    /// Its cells with the quoting undone, and where each ends. Only `len` of the ends are its own.
    cells: Vec<u8>,
    ends: Vec<usize>,
    len: usize,
}

impl<R: BufRead> RecordReader<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let lines = LineCounter { line: 1, last: 0 };
        Self {
            text,
            parser,
            delimiter,
            lines,
            raw: Vec::new(),
            cells: vec![0; 256],
            ends: vec![0; 16],
            len: 0,
        }
    }

    /// Passes over the lines above `line`, whatever they hold.
    pub fn skip_to(&mut self, line: u64) -> io::Result<()> {
        while self.lines.line < line {
            let Some(&byte) = self.text.fill_buf()?.first() else { break };
            self.lines.count(&[byte]);
            self.text.consume(1);
        }
        Ok(())
    }

    /// Moves to the next record that is not all blank, and gives its line.
    pub fn advance(&mut self) -> Result<Option<u64>, BoxError> {
        while self.skip_line_breaks()? {
            let line = self.lines.line;
            self.read_record(line)?;
            if self.raw.contains(&b'"') && !quotes_are_closed(&self.raw, self.delimiter) {
                return Err(
                    format!("line {line} opens a quote that is not closed at the end of its cell").into()
                );
            }
            if self.cells().any(|cell| !cell.is_empty()) {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len).filter_map(|at| self.cell(at))
    }

    /// A cell without the spaces around it. `None` past the end of the record.
    pub fn cell(&self, at: usize) -> Option<&[u8]> {
        let end = *self.ends[..self.len].get(at)?;
        let cell = &self.cells[at.checked_sub(1).map_or(0, |before| self.ends[before])..end];
        match (cell, cell.trim_ascii()) {
            // The parser takes a quote after a space for text, as in `a.png, "cat"`.
            ([b' ', ..], [b'"', quoted @ .., b'"']) => Some(quoted),
            (_, trimmed) => Some(trimmed),
        }
    }

    /// Says whether any text is left.
    fn skip_line_breaks(&mut self) -> Result<bool, BoxError> {
        loop {
            let text = self.text.fill_buf()?;
            let breaks = text.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            if breaks == 0 {
                return Ok(!text.is_empty());
            }
            self.lines.count(&text[..breaks]);
            self.text.consume(breaks);
        }
    }

    fn read_record(&mut self, line: u64) -> Result<(), BoxError> {
        let mut filled = 0;
        self.len = 0;
        self.raw.clear();
        loop {
            let text = self.text.fill_buf()?;
            let (outcome, read, written, ended) =
                self.parser.read_record(text, &mut self.cells[filled..], &mut self.ends[self.len..]);
            self.lines.count(&text[..read]);
            self.raw.extend_from_slice(&text[..read]);
            self.text.consume(read);
            filled += written;
            self.len += ended;
            match outcome {
                _ if self.raw.len() > MAX_ROW_BYTES => return Err(row_too_long(line)),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => return Ok(()),
            }
        }
    }
}

/// Counts lines as an editor does, whether they end in LF, CRLF or CR.
struct LineCounter {
    line: u64,
    last: u8,
}

impl LineCounter {
    fn count(&mut self, text: &[u8]) {
        for &byte in text {
            self.line += u64::from(byte == b'\r' || byte == b'\n' && self.last != b'\r');
            self.last = byte;
        }
    }
}

/// Whether each cell that opens a quote closes it, and at the cell's end if it runs over several lines.
fn quotes_are_closed(record: &[u8], delimiter: u8) -> bool {
    let mut rest = record;
    loop {
        if let Some(quoted) = rest.strip_prefix(b"\"") {
            let Some(len) = quoted_len(quoted) else { return false };
            rest = &quoted[len + 1..];
            let ends_cell = rest.first().is_none_or(|&next| next == delimiter || next.is_ascii_whitespace());
            if !ends_cell && quoted[..len].iter().any(|byte| matches!(byte, b'\r' | b'\n')) {
                return false;
            }
        }
        match rest.iter().position(|&byte| byte == delimiter) {
            Some(at) => rest = &rest[at + 1..],
            None => return true,
        }
    }
}

/// The position of the first quote that is not doubled.
fn quoted_len(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].iter().position(|&byte| byte == b'"')?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

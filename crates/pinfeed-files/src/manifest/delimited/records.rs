//! The records of a CSV or TSV file, with the line that each starts on.
//!
//! `csv-core` splits them. It accepts any quoting, so one stray quote would swallow rows without a word;
//! that is checked here.

use std::io::{self, BufRead};

use csv_core::ReadRecordResult;
use pinfeed_core::BoxError;

use crate::manifest::error::{MAX_ROW_BYTES, row_too_long};
use crate::manifest::options::ManifestOptions;

pub struct RecordReader<R> {
    text: R,
    parser: csv_core::Reader,
    delimiter: u8,
    is_quoting: bool,
    /// That of the current record.
    quoting: Quoting,
    lines: LineCounter,
    /// The current record as the file has it.
    raw: Vec<u8>,
    /// Its cells with the quoting undone, and where each ends. Only `len` of the ends are its own.
    cells: Vec<u8>,
    ends: Vec<usize>,
    len: usize,
    /// Whether the last record with text had one cell, so that a blank line may be a row.
    is_one_column: bool,
    /// The line of the first record that has cells but no text, and whether a record with text has followed it.
    empty_row: Option<(u64, bool)>,
}

impl<R: BufRead> RecordReader<R> {
    pub fn new(text: R, delimiter: u8, quotes: Option<bool>) -> Self {
        let is_quoting = quotes != Some(false);
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).quoting(is_quoting).build();
        let lines = LineCounter { line: 1, last: 0 };
        Self {
            text,
            parser,
            delimiter,
            is_quoting,
            quoting: Quoting::Absent,
            lines,
            raw: Vec::new(),
            cells: vec![0; 256],
            ends: vec![0; 16],
            len: 0,
            is_one_column: false,
            empty_row: None,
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
        let next_line = self.lines.line;
        while self.skip_line_breaks()? {
            let line = self.lines.line;
            if self.is_one_column && line > next_line {
                self.empty_row.get_or_insert((next_line, false));
            }
            self.read_record(line)?;
            let has_quotes = self.is_quoting && self.has_byte(b'"');
            self.quoting = if has_quotes { quoting_of(&self.raw, self.delimiter) } else { Quoting::Absent };
            if self.quoting == Quoting::Open {
                return Err(
                    format!("line {line} opens a quote that is not closed at the end of its cell; close it, or set `quotes` to false if quotes are ordinary characters here").into()
                );
            }
            if self.cells().any(|cell| !cell.is_empty()) {
                self.empty_row = self.empty_row.map(|(line, _)| (line, true));
                self.is_one_column = self.len == 1;
                return Ok(Some(line));
            }
            if self.len > 1 || has_quotes {
                self.empty_row.get_or_insert((line, false));
            }
        }
        Ok(None)
    }

    /// The line of the first row that was passed over for having only empty cells. Spreadsheets end with such
    /// rows, so those after the last record do not count.
    pub fn first_empty_row(&self) -> Option<u64> {
        self.empty_row.and_then(|(line, is_followed)| is_followed.then_some(line))
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len).filter_map(|at| self.cell(at))
    }

    /// A cell without the spaces around it. `None` past the end of the record.
    pub fn cell(&self, at: usize) -> Option<&[u8]> {
        let cell = self.whole_cell(at)?;
        match (cell, cell.trim_ascii()) {
            // The parser takes a quote after a space for text, as in `a.png, "cat"`.
            ([b' ', ..], [b'"', quoted @ .., b'"']) if self.is_quoting => Some(quoted),
            (_, trimmed) => Some(trimmed),
        }
    }

    /// Like [`cell`](Self::cell), but what stands between quotes is kept whole.
    pub fn document(&self, at: usize) -> Option<&[u8]> {
        let raw = self.has_quotes().then(|| from_cell(&self.raw, self.delimiter, at)).flatten();
        let Some([b'"', quoted @ ..]) = raw else { return self.cell(at) };
        let ends_cell = |&byte: &u8| byte == self.delimiter || matches!(byte, b'\r' | b'\n');
        let after = quoted[quoted_len(quoted)? + 1..].split(ends_cell).next()?;
        let (cell, padding) = (self.whole_cell(at)?, &after[after.trim_ascii_end().len()..]);
        cell.strip_suffix(padding)
    }

    fn whole_cell(&self, at: usize) -> Option<&[u8]> {
        let end = *self.ends[..self.len].get(at)?;
        Some(&self.cells[at.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    /// Whether a delimiter that was not given is the decimal mark, which it can also be only where cells are quoted.
    pub fn splits_decimals(&self, options: ManifestOptions) -> bool {
        options.delimiter.is_none() && options.decimal == Some(self.delimiter.into()) && !self.has_quotes()
    }

    pub fn has_byte(&self, byte: u8) -> bool {
        self.raw.contains(&byte)
    }

    pub fn has_quotes(&self) -> bool {
        self.quoting != Quoting::Absent
    }

    pub fn has_text_after_quote(&self) -> bool {
        self.quoting == Quoting::TextAfterQuote
    }

    /// How many lines the record has, if it has several, and each would be a row of `width` cells without quoting.
    pub fn rows_without_quotes(&self, width: usize) -> Option<usize> {
        let mut lines = self.raw.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty());
        let is_row = |line: &[u8]| line.iter().filter(|&&byte| byte == self.delimiter).count() + 1 == width;
        let count = lines.clone().count();
        (width > 1 && count > 1 && lines.all(is_row)).then_some(count)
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

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    /// No cell starts with a quote.
    Absent,
    Sound,
    /// As in `"tall" tree`.
    TextAfterQuote,
    /// A quote is not closed, or runs over several lines and is not closed at its cell's end.
    Open,
}

fn quoting_of(record: &[u8], delimiter: u8) -> Quoting {
    let (mut rest, mut quoting) = (record, Quoting::Absent);
    loop {
        if let Some(quoted) = rest.strip_prefix(b"\"") {
            let Some(len) = quoted_len(quoted) else { return Quoting::Open };
            rest = &quoted[len + 1..];
            let ends_cell = rest.first().is_none_or(|&next| next == delimiter || next.is_ascii_whitespace());
            if !ends_cell && quoted[..len].iter().any(|byte| matches!(byte, b'\r' | b'\n')) {
                return Quoting::Open;
            }
            if rest.iter().take_while(|&&byte| byte != delimiter).any(|byte| !byte.is_ascii_whitespace()) {
                quoting = Quoting::TextAfterQuote;
            } else if quoting == Quoting::Absent {
                quoting = Quoting::Sound;
            }
        }
        match rest.iter().position(|&byte| byte == delimiter) {
            Some(at) => rest = &rest[at + 1..],
            None => return quoting,
        }
    }
}

/// `record` from the start of one of its cells.
fn from_cell(record: &[u8], delimiter: u8, at: usize) -> Option<&[u8]> {
    (0..at).try_fold(record, |rest, _| {
        let rest = match rest {
            [b'"', quoted @ ..] => &quoted[quoted_len(quoted)?..],
            _ => rest,
        };
        Some(&rest[rest.iter().position(|&byte| byte == delimiter)? + 1..])
    })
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

//! CSV and TSV: finding the delimiter and the header, and reading the rows below it.

mod records;

use std::cmp::Reverse;
use std::io::BufRead;

use pinfeed_core::BoxError;

use self::records::RecordReader;
use super::cell::Syntax;
use super::error::{RowError, not_utf8};
use super::header::{locate, name_list, same_name};
use super::row::{Cells, RowSink, pack_cell};

/// The header is among this many rows that are not blank. Those above it are titles and notes.
const HEADER_SEARCH_ROWS: usize = 50;

const MAX_COLUMNS: usize = 1 << 20;

pub fn read<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    header_line: Option<u64>,
    wanted: &[&str],
    mut sink: impl RowSink,
) -> Result<(), BoxError> {
    let header = find_header(&open_text, delimiters, header_line, wanted)?;
    let positions =
        locate(wanted, &header.names).map_err(|cause| format!("line {}: {cause}", header.line))?;
    let is_absent = |name: &str| wanted.iter().zip(&positions).any(|(&w, at)| w == name && at.is_none());

    let mut records = RecordReader::new(open_text(), header.delimiter);
    records.skip_to(header.line)?;
    let mut packed = Vec::new();
    while let Some(line) = records.advance()? {
        if line == header.line || header.is_repeated_by(&records) {
            continue;
        }
        if records.cells().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            let (cells, columns) = (records.cells().count(), header.names.len());
            let advice = format!("put quotes around a cell that holds {:?}", header.delimiter as char);
            return Err(
                format!("line {line} has {cells} cells, but the header has {columns}; {advice}").into()
            );
        }
        packed.clear();
        for position in &positions {
            let cell = position.and_then(|at| records.cell(at)).map(str::from_utf8).transpose();
            pack_cell(&mut packed, cell.map_err(|_| not_utf8(line))?);
        }
        sink(Cells { packed: &packed, syntax: Syntax::Text }, line).map_err(|error| match error {
            RowError::Missing(name) if is_absent(&name) => {
                format!("there is no column {name:?}; the columns are {}", name_list(&header.names))
            }
            error => error.at_line(line),
        })?;
    }
    Ok(())
}

/// A row near the top, as one delimiter splits it.
struct Header {
    delimiter: u8,
    line: u64,
    names: Vec<String>,
    /// How many of the wanted names it has.
    matches: usize,
}

impl Header {
    /// Files that were joined with `cat` have their header several times.
    fn is_repeated_by(&self, records: &RecordReader<impl BufRead>) -> bool {
        let cells = records.cells().map(|cell| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell));
        self.names.len() > 1 && cells.eq(self.names.iter().map(String::as_bytes))
    }
}

/// The row and the delimiter that give the most wanted names. With `header_line`, only that row is tried.
fn find_header<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    header_line: Option<u64>,
    wanted: &[&str],
) -> Result<Header, BoxError> {
    // With no match at all, the widest row is the likeliest header to show in the message.
    let rank =
        |row: &Header| (row.matches, if row.matches == 0 { row.names.len() } else { 0 }, Reverse(row.line));
    let mut best: Option<Header> = None;
    let mut first_error = None;
    for &delimiter in delimiters {
        let outcome = for_each_candidate(open_text(), delimiter, header_line, wanted, |row| {
            if best.as_ref().is_none_or(|best| rank(&row) > rank(best)) {
                best = Some(row);
            }
        });
        // The wrong delimiter can make quotes look broken, so an error counts only if no header is found.
        first_error = first_error.or(outcome.err());
    }
    match (best, first_error) {
        (Some(header), _) if header.matches > 0 => Ok(header),
        (_, Some(error)) => Err(error),
        (Some(Header { line, names, .. }), None) => {
            let (wanted, names) = (name_list(wanted), name_list(&names));
            Err(format!("no header names any of the columns {wanted}; line {line} holds {names}").into())
        }
        (None, None) => {
            let place =
                header_line.map_or("the file".into(), |line| format!("line {line}, the `header_row`,"));
            Err(format!("{place} is blank; it needs a header with {}", name_list(wanted)).into())
        }
    }
}

fn for_each_candidate(
    text: impl BufRead,
    delimiter: u8,
    header_line: Option<u64>,
    wanted: &[&str],
    mut consider: impl FnMut(Header),
) -> Result<(), BoxError> {
    let mut records = RecordReader::new(text, delimiter);
    records.skip_to(header_line.unwrap_or(1))?;
    let mut widest_above = 0;
    for _ in 0..if header_line.is_some() { 1 } else { HEADER_SEARCH_ROWS } {
        let next = records.advance()?;
        let Some(line) = next.filter(|&line| header_line.is_none_or(|given| line == given)) else { break };
        if records.cell(MAX_COLUMNS).is_some() {
            return Err(format!("line {line} has more than {MAX_COLUMNS} columns").into());
        }
        let names: Vec<_> = records.cells().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
        let matches = wanted.iter().filter(|wanted| names.iter().any(|name| same_name(wanted, name))).count();
        // One match below a row as wide as this one is a value that happens to spell a column's name.
        let width = names.iter().filter(|name| !name.is_empty()).count();
        let is_data = matches == 1 && widest_above >= width.max(2);
        widest_above = widest_above.max(width);
        consider(Header { delimiter, line, names, matches: if is_data { 0 } else { matches } });
    }
    Ok(())
}

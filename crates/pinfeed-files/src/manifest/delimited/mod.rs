//! CSV and TSV: finding the separator and the header, and reading the rows below it.

mod records;

use std::cmp::Reverse;
use std::io::BufRead;

use pinfeed_core::BoxError;

use self::records::Records;
use super::cell::Syntax;
use super::header::{locate, name_list, same_name};
use super::row::{Cells, RowError, pack_cell};
use super::table::{RowSink, not_utf8};

/// The header is among this many rows that are not blank. Those above it are titles and notes.
const HEADER_SEARCH_ROWS: usize = 50;

const MAX_COLUMNS: usize = 1 << 20;

pub fn read<R: BufRead>(
    open_text: impl Fn() -> R,
    separators: &[u8],
    wanted: &[&str],
    mut sink: impl RowSink,
) -> Result<(), BoxError> {
    let header = find_header(&open_text, separators, wanted)?;
    let positions =
        locate(wanted, &header.names).map_err(|cause| format!("line {}: {cause}", header.line))?;
    let is_absent = |name: &str| wanted.iter().zip(&positions).any(|(&w, at)| w == name && at.is_none());

    let mut records = Records::new(open_text(), header.separator);
    let mut packed = Vec::new();
    while let Some(line) = records.advance()? {
        if line <= header.line || header.is_repeated_by(&records) {
            continue;
        }
        if records.cells().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            let (cells, columns) = (records.cells().count(), header.names.len());
            let advice = format!("put quotes around a cell that holds {:?}", header.separator as char);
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

/// A row near the top, as one separator splits it.
struct Header {
    separator: u8,
    line: u64,
    names: Vec<String>,
    /// How many of the wanted names it has.
    matches: usize,
}

impl Header {
    /// Files that were joined with `cat` have their header several times.
    fn is_repeated_by(&self, records: &Records<impl BufRead>) -> bool {
        let cells = records.cells().map(|cell| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell));
        self.names.len() > 1 && cells.eq(self.names.iter().map(String::as_bytes))
    }
}

/// The row and the separator that give the most wanted names.
fn find_header<R: BufRead>(
    open_text: impl Fn() -> R,
    separators: &[u8],
    wanted: &[&str],
) -> Result<Header, BoxError> {
    // With no match at all, the widest row is the likeliest header to show in the message.
    let rank =
        |row: &Header| (row.matches, if row.matches == 0 { row.names.len() } else { 0 }, Reverse(row.line));
    let mut best: Option<Header> = None;
    let mut first_error = None;
    for &separator in separators {
        let outcome = for_each_candidate(Records::new(open_text(), separator), separator, wanted, |row| {
            if best.as_ref().is_none_or(|best| rank(&row) > rank(best)) {
                best = Some(row);
            }
        });
        // The wrong separator can make quotes look broken, so an error counts only if no header is found.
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
            Err(format!("the file is blank; it needs a header with {}", name_list(wanted)).into())
        }
    }
}

fn for_each_candidate(
    mut records: Records<impl BufRead>,
    separator: u8,
    wanted: &[&str],
    mut consider: impl FnMut(Header),
) -> Result<(), BoxError> {
    let mut widest_above = 0;
    for _ in 0..HEADER_SEARCH_ROWS {
        let Some(line) = records.advance()? else { break };
        if records.cell(MAX_COLUMNS).is_some() {
            return Err(format!("line {line} has more than {MAX_COLUMNS} columns").into());
        }
        let names: Vec<_> = records.cells().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
        let matches = wanted.iter().filter(|wanted| names.iter().any(|name| same_name(wanted, name))).count();
        // One match below a row as wide as this one is a value that happens to spell a column's name.
        let width = names.iter().filter(|name| !name.is_empty()).count();
        let is_data = matches == 1 && widest_above >= width.max(2);
        widest_above = widest_above.max(width);
        consider(Header { separator, line, names, matches: if is_data { 0 } else { matches } });
    }
    Ok(())
}

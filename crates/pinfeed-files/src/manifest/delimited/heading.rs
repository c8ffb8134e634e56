//! Finding a table's delimiter and its header.

use std::cmp::Reverse;
use std::io::BufRead;

use pinfeed_core::BoxError;

use super::records::RecordReader;
use crate::column_names::same_name;
use crate::manifest::options::ManifestOptions;
use crate::notation::parse_cell_number;
use crate::quoting::name_list;

/// The header is among this many rows that are not blank. Those above it are titles and notes.
pub const HEADER_SEARCH_ROWS: usize = 50;

pub const MAX_COLUMNS: usize = 1 << 20;

/// A row near the top, as one delimiter splits it.
pub struct Header {
    pub delimiter: u8,
    pub line: u64,
    pub names: Vec<String>,
    /// How many of the wanted names it has.
    pub matches: usize,
}

impl Header {
    /// Files that were joined with `cat` have their header several times. Numbers alone may well be a row, too.
    pub fn is_repeated_by(&self, records: &RecordReader<impl BufRead>) -> bool {
        let cells = records.cells().map(|cell| cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell));
        self.line > 0
            && self.names.len() > 1
            && cells.eq(self.names.iter().map(String::as_bytes))
            && !self.is_all_numbers()
    }

    /// Those that spaces part count too, as NumPy's `savetxt` writes them.
    pub fn is_all_numbers(&self) -> bool {
        self.names.iter().flat_map(|name| name.split(' ')).all(|word| parse_cell_number(word).is_ok())
    }
}

pub fn check_width(line: u64, columns: usize) -> Result<(), BoxError> {
    if columns > MAX_COLUMNS {
        return Err(format!("line {line} has more than {MAX_COLUMNS} columns").into());
    }
    Ok(())
}

/// What `read` finds with each delimiter, and its first error. The wrong delimiter can make quotes look broken,
/// so that error counts only if nothing fits.
pub fn with_each<T>(
    delimiters: &[u8],
    read: impl Fn(u8) -> Result<Option<T>, BoxError>,
) -> (Vec<T>, Option<BoxError>) {
    let (mut found, mut first_error) = (Vec::new(), None);
    for &delimiter in delimiters {
        match read(delimiter) {
            Ok(row) => found.extend(row),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    (found, first_error)
}

/// The row and the delimiter that give the most wanted names. With a `header_row`, only that row is tried.
pub fn find_header<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
    wanted: &[&str],
) -> Result<Header, BoxError> {
    // With no match at all, the widest row is the likeliest header to show in the message.
    let rank =
        |row: &Header| (row.matches, if row.matches == 0 { row.names.len() } else { 0 }, Reverse(row.line));
    let mut best: Option<Header> = None;
    let mut first_error = None;
    for &delimiter in delimiters {
        let outcome = for_each_candidate(open_text(), delimiter, options, wanted, |row| {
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
            Err(format!("no header names any of the columns {wanted}; line {line} holds {names}; name the columns that you want, or set `has_header` to false if that line is data").into())
        }
        (None, None) => {
            let place = options
                .header_row
                .map_or("the file".into(), |line| format!("line {line}, the `header_row`,"));
            Err(format!("{place} is blank; it needs a header with {}", name_list(wanted)).into())
        }
    }
}

fn for_each_candidate(
    text: impl BufRead,
    delimiter: u8,
    options: ManifestOptions,
    wanted: &[&str],
    mut consider: impl FnMut(Header),
) -> Result<(), BoxError> {
    let (mut records, header_line) = (RecordReader::new(text, delimiter, options.quotes), options.header_row);
    records.skip_to(header_line.unwrap_or(1))?;
    let mut widest_above = 0;
    for _ in 0..if header_line.is_some() { 1 } else { HEADER_SEARCH_ROWS } {
        let next = records.advance()?;
        let Some(line) = next.filter(|&line| header_line.is_none_or(|given| line == given)) else { break };
        check_width(line, records.cells().count())?;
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

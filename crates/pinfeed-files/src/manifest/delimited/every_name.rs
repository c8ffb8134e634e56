//! Finding the header of a table whose columns are all wanted, so that no name is known beforehand.

use std::io::BufRead;

use pinfeed_core::BoxError;

use super::heading::{HEADER_SEARCH_ROWS, Header, MAX_COLUMNS};
use super::records::RecordReader;
use crate::manifest::error::not_utf8;
use crate::manifest::options::ManifestOptions;
use crate::notation::parse_cell_number;

/// The first row that a delimiter splits, by the one that gives the most cells. Lines above it are titles.
pub fn header_of_all<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
) -> Result<Header, BoxError> {
    let mut found = Vec::new();
    let mut first_error = None;
    for &delimiter in delimiters {
        match first_split_row(open_text(), delimiter, options) {
            Ok(row) => found.extend(row),
            // The wrong delimiter can make quotes look broken.
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    found.sort_by_key(|row| (row.names.len() == 1, row.line, std::cmp::Reverse(row.names.len())));
    let mut found = found.into_iter();
    let Some(mut header) = found.next() else {
        return Err(first_error.unwrap_or_else(|| "the file has no header and no rows".into()));
    };
    let line = header.line;
    if options.is_headerless {
        // Decimal commas between semicolons look like that.
        if let Some(other) = found.next().filter(|other| other.line == line && other.names.len() > 1) {
            let [one, other] = [header.delimiter, other.delimiter].map(char::from);
            return Err(format!("both {one:?} and {other:?} split line {line}; give the `delimiter`").into());
        }
        header.names = (1..=header.names.len()).map(|number| number.to_string()).collect();
        header.line = 0;
    } else if options.header_row.is_none() && header.names.iter().all(|name| parse_cell_number(name).is_ok())
    {
        return Err(format!(
            "line {line} has only numbers; say `has_header(false)` if the file has no header, or else give its `header_row`"
        )
        .into());
    }
    Ok(header)
}

/// Failing that, the first row, as a single column's name.
fn first_split_row(
    text: impl BufRead,
    delimiter: u8,
    options: ManifestOptions,
) -> Result<Option<Header>, BoxError> {
    let mut records = RecordReader::new(text, delimiter, options.quotes);
    records.skip_to(options.header_row.unwrap_or(1))?;
    let may_have_titles = options.header_row.is_none() && !options.is_headerless;
    let mut first = None;
    for _ in 0..if may_have_titles { HEADER_SEARCH_ROWS } else { 1 } {
        let Some(line) = records.advance()? else { break };
        if options.header_row.is_some_and(|given| line != given) {
            return Err(format!("the `header_row` is blank, and the next row is on line {line}").into());
        }
        if records.cell(MAX_COLUMNS).is_some() {
            return Err(format!("line {line} has more than {MAX_COLUMNS} columns").into());
        }
        let names = records.cells().map(|cell| str::from_utf8(cell).map(String::from));
        let names: Vec<_> = names.collect::<Result<_, _>>().map_err(|_| not_utf8(line))?;
        let row = Header { delimiter, line, names, matches: 0 };
        // A spreadsheet pads a title with empty cells. Below a title, decimal commas do not make a header.
        let is_split = row.names[1..].iter().any(|name| !name.is_empty());
        if is_split && (first.is_none() || row.names.iter().any(|name| parse_cell_number(name).is_err())) {
            return Ok(Some(row));
        }
        first = first.or(Some(row));
    }
    Ok(first)
}

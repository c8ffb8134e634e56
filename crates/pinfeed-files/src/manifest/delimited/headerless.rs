//! Finding the delimiter of a table that has no header, from its first row.

use std::io::BufRead;

use pinfeed_core::BoxError;

use super::heading::{Header, check_width, with_each};
use super::records::RecordReader;
use crate::manifest::options::ManifestOptions;
use crate::quoting::name_list;

/// The first row, as one delimiter splits it.
struct FirstRow {
    delimiter: u8,
    line: u64,
    width: usize,
    /// Whether the delimiter seems to be inside a quoted cell.
    cuts_quotes: bool,
}

/// A header on line 0 that gives the wanted names to the columns, or with none their numbers.
pub fn make_header<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
    wanted: &[&str],
) -> Result<Header, BoxError> {
    let numbers: Option<Vec<usize>> = wanted.iter().map(|name| name.parse().ok()).collect();
    let fits = |width| match &numbers {
        Some(numbers) => numbers.iter().all(|number| (1..=width).contains(number)),
        None => width == wanted.len(),
    };
    let (mut rows, first_error) =
        with_each(delimiters, |delimiter| first_row(open_text(), delimiter, options));
    let (widest, line) = rows.iter().map(|row| (row.width, row.line)).max().unwrap_or_default();
    // A tab comes first only where the file's name or the user says so.
    let is_named = |row: &FirstRow| row.delimiter == b'\t' && delimiters.starts_with(b"\t");
    // Every other delimiter that the row lacks makes it one cell, so that counts only if all do.
    rows.retain(|row| fits(row.width) && (row.width > 1 || widest == 1 || is_named(row)));
    rows.sort_by_key(|row| row.cuts_quotes);
    match rows.as_slice() {
        [] => Err(first_error.unwrap_or_else(|| {
            let wanted = name_list(wanted);
            format!("line {line} has {widest} cells, which do not fit the columns {wanted}; name each by its number, from 1, or give the `delimiter`").into()
        })),
        [one, other, ..] if other.width > 1 && one.cuts_quotes == other.cuts_quotes && !(is_named(one) && one.width > 1) => {
            let (line, [one, other]) = (one.line, [one.delimiter, other.delimiter].map(char::from));
            Err(format!("both {one:?} and {other:?} fit line {line}; give the `delimiter`").into())
        }
        &[FirstRow { delimiter, line, width, .. }, ..] => {
            check_width(line, width)?;
            let names = match numbers {
                Some(_) => (1..=width).map(|number| number.to_string()).collect(),
                None => wanted.iter().map(|&name| name.into()).collect(),
            };
            Ok(Header { delimiter, line: 0, names, matches: wanted.len() })
        }
    }
}

/// `None` if the delimiter is the decimal mark.
fn first_row(
    text: impl BufRead,
    delimiter: u8,
    options: ManifestOptions,
) -> Result<Option<FirstRow>, BoxError> {
    let mut records = RecordReader::new(text, delimiter, options.quotes);
    let line = records.advance()?.ok_or("the file is blank")?;
    if records.splits_decimals(options) {
        return Ok(None);
    }
    let has_lone_quote = |cell: &[u8]| cell.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
    let cuts_quotes = options.quotes != Some(false)
        && (records.has_text_after_quote() || !records.has_quotes() && records.cells().any(has_lone_quote));
    Ok(Some(FirstRow { delimiter, line, width: records.cells().count(), cuts_quotes }))
}

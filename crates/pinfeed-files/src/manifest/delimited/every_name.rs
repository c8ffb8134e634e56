//! Finding the header of a table whose columns are all wanted, so that no name is known beforehand.

use std::cmp::Reverse;
use std::io::BufRead;

use pinfeed_core::BoxError;

use super::heading::{HEADER_SEARCH_ROWS, Header, MAX_COLUMNS, check_width, with_each};
use super::records::RecordReader;
use crate::manifest::error::not_utf8;
use crate::manifest::options::ManifestOptions;
use crate::notation::{parse_cell_number, parse_float, with_decimal};

const CURE: &str = "say with `has_header` whether it names the columns, or give the `header_row`";

/// The first row that a delimiter splits. Lines above it are titles.
///
/// Names may hold commas, so the row below chooses among delimiters, and then the number of cells.
pub fn header_of_all<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
) -> Result<Header, BoxError> {
    let (mut found, first_error) = with_each(delimiters, |delimiter| {
        let row = first_split_row(open_text(), delimiter, options)?;
        Ok(row.map(|row| (misfit(open_text(), &row, options), row)))
    });
    found.sort_by_key(|(misfit, row)| (row.names.len() == 1, row.line, *misfit, Reverse(row.names.len())));
    let Some((misfit, header)) = found.into_iter().next() else {
        return Err(first_error.unwrap_or_else(|| "the file has no header and no rows".into()));
    };
    check_width(header.line, header.names.len())?;
    if delimiters.starts_with(b"\t") && header.delimiter == b',' && is_over_one_number(open_text(), &header) {
        // The file's name says that commas part nothing, and its first row allows that.
        return match misfit {
            Some(_) => header_of_all(open_text, b"\t", options),
            None if options.decimal == Some('.') => Ok(header),
            None => Err("a comma may be the decimal mark, or part the cells; give the `delimiter`".into()),
        };
    }
    if misfit == Some(Misfit::DecimalMark) && header.names.len() > 1 {
        return Err("a comma is the `decimal` mark, and may also part the cells; give the `delimiter`".into());
    }
    if !options.vouches_for_header() && header.is_all_numbers() {
        let spaces = match header.names.as_slice() {
            [only] if only.contains(' ') => {
                ", with spaces between them that need to be given as the `delimiter`"
            }
            _ => "",
        };
        return Err(format!("line {} has only numbers{spaces}; {CURE}", header.line).into());
    }
    Ok(header)
}

/// What the row below a header says against its delimiter, from the lesser to the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Misfit {
    Width,
    DecimalMark,
}

fn misfit(text: impl BufRead, header: &Header, options: ManifestOptions) -> Option<Misfit> {
    let records = row_below(RecordReader::new(text, header.delimiter, options.quotes), header)?;
    if records.splits_decimals(options) {
        return Some(Misfit::DecimalMark);
    }
    (records.cells().count() != header.names.len()).then_some(Misfit::Width)
}

/// Whether the row below is a single number where only tabs part cells, as below `Weight, kg`.
fn is_over_one_number(text: impl BufRead, header: &Header) -> bool {
    let is_number =
        |cell: &str| with_decimal(cell, Some(','), parse_cell_number).or(parse_cell_number(cell)).is_ok();
    row_below(RecordReader::new(text, b'\t', Some(false)), header)
        .is_some_and(|row| row.cell(0).and_then(|cell| str::from_utf8(cell).ok()).is_some_and(is_number))
}

/// A row that cannot be read is an error later.
fn row_below<R: BufRead>(mut records: RecordReader<R>, header: &Header) -> Option<RecordReader<R>> {
    records.skip_to(header.line).ok()?;
    records.advance().and_then(|_| records.advance()).ok()??;
    Some(records)
}

/// The warning for a header that may be the first row of measurements and their class.
pub fn doubt_of_header(header: &Header, options: ManifestOptions) -> Option<String> {
    let numbers = header.names.iter().filter(|name| parse_float(name).is_ok_and(f64::is_finite)).count();
    (!options.vouches_for_header() && 2 * numbers >= header.names.len()).then(|| {
        format!(
            "line {} is taken for the header, although {numbers} of its names are numbers; {CURE}",
            header.line
        )
    })
}

/// Failing that, the first row, as a single column's name.
fn first_split_row(
    text: impl BufRead,
    delimiter: u8,
    options: ManifestOptions,
) -> Result<Option<Header>, BoxError> {
    let mut records = RecordReader::new(text, delimiter, options.quotes);
    records.skip_to(options.header_row.unwrap_or(1))?;
    let mut first = None;
    for _ in 0..if options.header_row.is_none() { HEADER_SEARCH_ROWS } else { 1 } {
        let Some(line) = records.advance()? else { break };
        if options.header_row.is_some_and(|given| line != given) {
            return Err(format!("the `header_row` is blank, and the next row is on line {line}").into());
        }
        // Too many are refused only once the delimiter is chosen, or another would make one name of them.
        let names = records.cells().take(MAX_COLUMNS + 1).map(|cell| str::from_utf8(cell).map(String::from));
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

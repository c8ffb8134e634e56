//! CSV and TSV: reading the rows below the header.

mod every_name;
mod headerless;
mod heading;
mod mixed_marks;
mod records;
mod stray_quotes;

use std::io::BufRead;

use pinfeed_core::BoxError;

use self::every_name::{doubt_of_header, header_of_all};
use self::headerless::make_header;
use self::heading::{Header, find_header};
use self::mixed_marks::MixedMarks;
use self::records::RecordReader;
use self::stray_quotes::StrayQuotes;
use super::cell::Syntax;
use super::columns::Columns;
use super::error::{RowError, not_utf8};
use super::options::ManifestOptions;
use super::row::{Cells, RowSink, pack_cell};
use crate::column_names::locate;
use crate::quoting::name_list;

pub fn read<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
    wanted: &[&str],
    sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let header = match options.has_header {
        Some(false) => make_header(&open_text, delimiters, options, wanted)?,
        _ => find_header(&open_text, delimiters, options, wanted)?,
    };
    let positions =
        locate(wanted, &header.names).map_err(|cause| format!("line {}: {cause}", header.line))?;
    let mut records = RecordReader::new(open_text(), header.delimiter, options.quotes);
    read_below(header, &mut records, options, wanted, &positions, sink)
}

/// `start` is given the columns' names, and makes what `take` adds each row to.
pub fn read_every_column<R: BufRead, T>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
    start: impl FnOnce(&[String]) -> T,
    mut take: impl FnMut(&mut T, Cells<'_>, u64) -> Result<(), RowError>,
) -> Result<(T, Columns), BoxError> {
    let header = match options.has_header {
        Some(false) => make_header(&open_text, delimiters, options, &[])?,
        _ => header_of_all(&open_text, delimiters, options)?,
    };
    let doubt = doubt_of_header(&header, options);
    let (mut table, positions) = (start(&header.names), Vec::from_iter((0..header.names.len()).map(Some)));
    let mut records = RecordReader::new(open_text(), header.delimiter, options.quotes);
    let mut columns = read_below(header, &mut records, options, &[], &positions, |cells, line| {
        take(&mut table, cells, line)
    })?;
    let left_out = records.first_empty_row().map(|line| {
        format!("rows with no value at all, such as line {line}, are left out; remove them, or write NaN in one cell to keep them")
    });
    columns.warnings.extend(doubt.into_iter().chain(left_out));
    Ok((table, columns))
}

/// Gives `sink` the cells at `positions` of each row. `wanted` has their names, for a message.
fn read_below(
    header: Header,
    records: &mut RecordReader<impl BufRead>,
    options: ManifestOptions,
    wanted: &[&str],
    positions: &[Option<usize>],
    mut sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let is_absent = |name: &str| wanted.iter().zip(positions).any(|(&w, at)| w == name && at.is_none());
    records.skip_to(header.line)?;
    let (mut packed, mut quotes, mut is_first) = (Vec::new(), StrayQuotes::default(), true);
    // Between commas, a cell such as `1,2` is more often a list.
    let may_mix_marks = options.decimal.is_none() && header.delimiter != b',' && !options.has_documents;
    let mut marks = MixedMarks::default();
    while let Some(line) = records.advance()? {
        if line == header.line || header.is_repeated_by(records) {
            continue;
        }
        if options.quotes.is_none() && records.has_quotes() {
            quotes.note(records, &header, line)?;
        }
        if records.cells().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            return Err(too_many_cells(records.cells().count(), &header, line, is_first).into());
        }
        is_first = false;
        packed.clear();
        let has_comma = may_mix_marks && records.has_byte(b',');
        for position in positions {
            let cell = position
                .and_then(|at| if options.has_documents { records.document(at) } else { records.cell(at) });
            let cell = cell.map(str::from_utf8).transpose().map_err(|_| not_utf8(line))?;
            if let Some(cell) = cell.filter(|_| may_mix_marks) {
                marks.note(cell, line, has_comma);
            }
            pack_cell(&mut packed, cell);
        }
        sink(Cells { packed: &packed, syntax: Syntax::Text(options.decimal) }, line).map_err(|error| {
            match error {
                RowError::Missing(name) if is_absent(&name) => {
                    format!("there is no column {name:?}; the columns are {}", name_list(&header.names))
                }
                error => error.at_line(line),
            }
        })?;
    }
    Ok(Columns {
        is_found: positions.iter().map(Option::is_some).collect(),
        names: header.names,
        warnings: quotes.warning().into_iter().chain(marks.warning()).collect(),
    })
}

fn too_many_cells(cells: usize, header: &Header, line: u64, is_first: bool) -> String {
    let (columns, delimiter) = (header.names.len(), header.delimiter as char);
    let model = if header.line == 0 { "the first row" } else { "the header" };
    let row_names = match is_first && cells == columns + 1 {
        true => {
            "if the rows start with their names, as R writes them, add a name for that column to the header; or else "
        }
        false => "",
    };
    format!(
        "line {line} has {cells} cells, but {model} has {columns}; {row_names}put quotes around a cell that holds {delimiter:?}, or give another `delimiter`"
    )
}

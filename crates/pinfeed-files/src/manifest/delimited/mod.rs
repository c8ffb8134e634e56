//! CSV and TSV: reading the rows below the header.

mod heading;
mod records;
mod stray_quotes;

use std::io::BufRead;

use pinfeed_core::BoxError;

use self::heading::{Header, find_header, make_header};
use self::records::RecordReader;
use self::stray_quotes::StrayQuotes;
use super::cell::Syntax;
use super::columns::Columns;
use super::error::{RowError, not_utf8};
use super::header::locate;
use super::options::ManifestOptions;
use super::row::{Cells, RowSink, pack_cell};
use crate::quoting::name_list;

pub fn read<R: BufRead>(
    open_text: impl Fn() -> R,
    delimiters: &[u8],
    options: ManifestOptions,
    wanted: &[&str],
    mut sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let header = match options.is_headerless {
        true => make_header(&open_text, delimiters, options, wanted)?.ok_or("the file is blank")?,
        false => find_header(&open_text, delimiters, options, wanted)?,
    };
    let positions =
        locate(wanted, &header.names).map_err(|cause| format!("line {}: {cause}", header.line))?;
    let is_absent = |name: &str| wanted.iter().zip(&positions).any(|(&w, at)| w == name && at.is_none());

    let mut records = RecordReader::new(open_text(), header.delimiter, options.quotes);
    records.skip_to(header.line)?;
    let (mut packed, mut quotes, mut is_first) = (Vec::new(), StrayQuotes::default(), true);
    while let Some(line) = records.advance()? {
        if line == header.line || header.is_repeated_by(&records) {
            continue;
        }
        if options.quotes.is_none() && records.has_quotes() {
            quotes.note(&records, &header, line)?;
        }
        if records.cells().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            return Err(too_many_cells(records.cells().count(), &header, line, is_first).into());
        }
        is_first = false;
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
    Ok(Columns {
        is_found: positions.iter().map(Option::is_some).collect(),
        names: header.names,
        warning: quotes.warning(),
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
        "line {line} has {cells} cells, but {model} has {columns}; {row_names}put quotes around a cell that holds {delimiter:?}"
    )
}

//! The lists of Caffe, DALI and MMPretrain: no header, and on each line a path, a space and an integer.

use std::io::BufRead;

use pinfeed_core::BoxError;

use super::cell::Syntax;
use super::columns::Columns;
use super::lines::{TextLines, trimmed};
use super::row::{Cells, RowSink, pack_cell};
use crate::quoting::excerpt;

/// The names that its two columns go by.
pub const COLUMNS: [&str; 2] = ["path", "label"];

/// Whether all the lines in `head` are of this form. Unless it `is_whole`, its last may be cut.
pub fn is_list(head: &[u8], is_whole: bool) -> bool {
    let head = String::from_utf8_lossy(head);
    let head = if is_whole { &head } else { head.rsplit_once(['\n', '\r']).unwrap_or_default().0 };
    let mut lines = head.split(['\n', '\r']).map(trimmed).filter(|line| !line.is_empty()).peekable();
    lines.peek().is_some() && lines.all(|line| split(line).is_some())
}

/// The path may hold spaces. With a delimiter in their place, the line is a table's, which has other columns.
fn split(line: &str) -> Option<[&str; 2]> {
    let (path, label) = line.rsplit_once([' ', '\t'])?;
    let path = path.trim();
    let is_table = path.contains(['\t', '\r']) || path.ends_with([',', ';', '|']);
    let path = path.strip_prefix('"').and_then(|path| path.strip_suffix('"')).unwrap_or(path);
    (!is_table && label.parse::<i64>().is_ok()).then_some([path, label])
}

/// `positions` has, for each wanted name, its place among the [`COLUMNS`].
pub fn read(
    lines: TextLines<impl BufRead>,
    positions: &[Option<usize>],
    mut sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let mut packed = Vec::new();
    lines.for_each(|row, line| {
        let unlike =
            || format!("line {line} is not a path and an integer, as those above are: {}", excerpt(row));
        let cells = split(row).ok_or_else(unlike)?;
        packed.clear();
        positions.iter().for_each(|position| pack_cell(&mut packed, position.map(|at| cells[at])));
        Ok(sink(Cells { packed: &packed, syntax: Syntax::Text(None) }, line)
            .map_err(|error| error.at_line(line))?)
    })?;
    let is_found = positions.iter().map(Option::is_some).collect();
    Ok(Columns { names: COLUMNS.map(String::from).into(), is_found, warnings: Vec::new() })
}

//! A number such as `1.250` in a table that has decimal commas, where it is likely more than a thousand.

use crate::notation::{could_be_thousands, parse_float};
use crate::quoting::excerpt;

/// The first cell of each kind, with its line.
#[derive(Default)]
pub struct MixedMarks {
    with_point: Option<(String, u64)>,
    with_comma: Option<(String, u64)>,
}

impl MixedMarks {
    /// A search of each cell of a wide table would take longer than reading it, so the row is searched first.
    pub fn note(&mut self, cell: &str, line: u64, row_has_comma: bool) {
        if matches!(cell.as_bytes(), [.., b'.', _, _, _])
            && self.with_point.is_none()
            && cell.split_once('.').is_some_and(|(whole, rest)| could_be_thousands(whole, rest))
        {
            self.with_point = Some((excerpt(cell), line));
        }
        if row_has_comma
            && self.with_comma.is_none()
            && cell.contains(',')
            && parse_float::<f64>(cell).is_ok()
        {
            self.with_comma = Some((excerpt(cell), line));
        }
    }

    pub fn warning(self) -> Option<String> {
        let ((point, line), (comma, other_line)) = self.with_point.zip(self.with_comma)?;
        Some(format!(
            "{point} on line {line} is read with a decimal point, although line {other_line} has {comma}; give the file's `decimal` mark"
        ))
    }
}

//! One label a row: integers are kept, and text is numbered in sorted order.

use std::collections::HashMap;

use super::header::excerpt;
use super::notation::{is_gap_marker, parse_float, parse_integer};
use crate::arena::reserve_gently;

/// Gathers a column whose type is known only after its last row.
#[derive(Default)]
pub struct LabelColumn {
    /// The labels themselves while `names` is empty, and positions in `names` from then on.
    values: Vec<i64>,
    /// Each distinct text, with the line that first had it.
    names: Vec<(String, u64)>,
    positions: HashMap<String, i64>,
}

impl LabelColumn {
    pub fn push(&mut self, text: &str, line: u64) {
        let value = match plain_integer(text) {
            Some(number) if self.names.is_empty() => number,
            _ => {
                if self.names.is_empty() {
                    self.turn_numbers_into_names();
                }
                self.position_of(text, line)
            }
        };
        reserve_gently(&mut self.values, 1);
        self.values.push(value);
    }

    fn turn_numbers_into_names(&mut self) {
        for at in 0..self.values.len() {
            // No message points at a plain integer, so its line is not needed.
            self.values[at] = self.position_of(&self.values[at].to_string(), 0);
        }
    }

    fn position_of(&mut self, text: &str, line: u64) -> i64 {
        if let Some(&position) = self.positions.get(text) {
            return position;
        }
        let position = self.names.len() as i64;
        self.names.push((text.into(), line));
        self.positions.insert(text.into(), position);
        position
    }

    /// Each row's label, and the sorted class names if the labels are text.
    pub fn finish(self) -> Result<(Vec<i64>, Vec<String>), String> {
        let Self { mut values, names, .. } = self;
        let (labels, classes) = match as_integers(&names)? {
            Some(numbers) => (numbers, Vec::new()),
            None => number_in_sorted_order(names),
        };
        if !labels.is_empty() {
            values.iter_mut().for_each(|value| *value = labels[*value as usize]);
        }
        values.shrink_to_fit();
        Ok((values, classes))
    }
}

/// An integer that would be printed just as it is written, so that its text need not be kept.
fn plain_integer(text: &str) -> Option<i64> {
    let has_frills = text.starts_with(['+', '0']) && text != "0" || text.starts_with("-0");
    if has_frills { None } else { text.parse().ok() }
}

/// The labels as integers, or `None` if they are text.
///
/// Numbers that are not whole, or have gaps among them, are an error: as text they would be renumbered.
fn as_integers(names: &[(String, u64)]) -> Result<Option<Vec<i64>>, String> {
    let is_number = |name: &str| parse_float::<f64>(name.trim()).is_ok_and(f64::is_finite);
    let all_numbers = names.iter().all(|(name, _)| is_number(name));
    let numbers_with_gaps = names.iter().all(|(name, _)| is_number(name) || is_gap_marker(name))
        && names.iter().any(|(name, _)| plain_integer(name).is_some());
    if !all_numbers && !numbers_with_gaps {
        return Ok(None);
    }
    let integer = |(name, line): &(String, u64)| {
        parse_integer(name.trim()).ok().and_then(|number| number.try_into().ok()).ok_or_else(|| {
            let advice = "mend it, or read such labels into a struct of your own with `open_rows`";
            format!("line {line}: the labels are numbers, but {} is not an integer; {advice}", excerpt(name))
        })
    };
    names.iter().map(integer).collect::<Result<_, _>>().map(Some)
}

fn number_in_sorted_order(names: Vec<(String, u64)>) -> (Vec<i64>, Vec<String>) {
    let mut sorted: Vec<_> = names.into_iter().map(|(name, _)| name).zip(0..).collect();
    sorted.sort_unstable();
    let mut labels = vec![0; sorted.len()];
    for (label, &(_, position)) in (0..).zip(&sorted) {
        labels[position] = label;
    }
    (labels, sorted.into_iter().map(|(name, _)| name).collect())
}

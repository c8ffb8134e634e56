//! One label a row: integers are kept, and text is numbered in sorted order.

use std::collections::HashMap;

use crate::Classes;
use crate::arena::reserve_gently;
use crate::classes::{lists_several, spelled_twice};
use crate::notation::{is_gap_marker, parse_label, split_list, unwrapped};
use crate::quoting::excerpt;

/// What the user says of a column of labels.
#[derive(Clone, Debug, Default)]
pub struct Labelling {
    /// Whether the labels are text, whatever they look like.
    pub is_text: bool,
    /// Unless it is empty, the labels are text, and each is numbered by its place here.
    pub classes: Vec<String>,
}

/// Gathers a column whose type is known only after its last row.
#[derive(Default)]
pub struct LabelColumn {
    is_text: bool,
    /// The classes that the user gave, if any.
    classes: Vec<String>,
    /// The labels themselves while `names` is empty, and positions in `names` from then on.
    values: Vec<i64>,
    /// Each distinct text, with the line that first had it.
    names: Vec<(String, u64)>,
    positions: HashMap<String, i64>,
}

impl LabelColumn {
    pub fn new(Labelling { is_text, classes }: &Labelling) -> Self {
        Self { is_text: *is_text || !classes.is_empty(), classes: classes.clone(), ..Self::default() }
    }

    pub fn push(&mut self, text: &str, line: u64) {
        let value = match plain_integer(text) {
            Some(number) if self.names.is_empty() && !self.is_text => number,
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

    /// Each row's label, and the class names if the labels are text.
    pub fn finish(self) -> Result<(Vec<i64>, Vec<String>), String> {
        let Self { is_text, classes, mut values, names, .. } = self;
        let (labels, classes) = if !classes.is_empty() {
            (number_as_given(&names, &classes)?, classes)
        } else if is_text || names.is_empty() || !are_numbers(&names, &values) {
            number_in_sorted_order(names)
        } else {
            (as_integers(&names)?, Vec::new())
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

/// Whether the column is meant as numbers: most cells are, or all but its gaps. To take it for text because
/// of a few bad cells would change every label.
fn are_numbers(names: &[(String, u64)], positions: &[i64]) -> bool {
    let is_number: Vec<_> = names.iter().map(|(name, _)| looks_like_number(name)).collect();
    let count = positions.iter().filter(|&&position| is_number[position as usize]).count();
    // Codes such as `007` may well be text, so they alone do not make `NA` a gap.
    let is_code = |name: &str| matches!(name.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let mut kinds = names.iter().map(|(name, _)| name).zip(is_number);
    let only_gaps_beside = kinds.clone().all(|(name, is_number)| is_number || is_gap_marker(name));
    count > positions.len() / 2
        || only_gaps_beside && kinds.any(|(name, is_number)| is_number && !is_code(name))
}

/// Also as a spreadsheet displays one, with commas or a typeset minus, as Python prints one, or in a list of them.
/// Several in round brackets may be a range that names a class, such as the ages `(25, 32)`.
fn looks_like_number(text: &str) -> bool {
    if text.starts_with('(') && split_list(text).len() > 1 {
        return false;
    }
    let is_number =
        |text: &str| text.replace(',', "").replace('\u{2212}', "-").parse().is_ok_and(f64::is_finite);
    let text = unwrapped(text);
    let items = split_list(text);
    is_number(text) || !items.is_empty() && items.into_iter().map(unwrapped).all(is_number)
}

fn as_integers(names: &[(String, u64)]) -> Result<Vec<i64>, String> {
    const CURE: &str = "mend it, or say that the labels are text with `text_labels` (`--text-labels`), \
                        or in Rust read them into a struct of your own with `open_rows`";
    let integer = |(name, line): &(String, u64)| {
        parse_label(name).map_err(|cause| match split_list(unwrapped(name)).len() {
            // A bare comma may be a decimal's or a thousand's, which the cause says.
            count @ 2.. if name.contains([' ', '|', ';', '[']) && looks_like_number(name) => {
                format!("line {line}: {} is {count} labels, and a row has one; {CURE}", excerpt(name))
            }
            _ => format!("line {line}: the labels look like integers, but {cause}; {CURE}"),
        })
    };
    names.iter().map(integer).collect()
}

fn number_as_given(names: &[(String, u64)], classes: &[String]) -> Result<Vec<i64>, String> {
    let classes = Classes::new(classes).map_err(|error| error.to_string())?;
    let number = |(name, line): &(String, u64)| {
        classes.label(name).map_err(|error| format!("line {line}: the label {error}"))
    };
    names.iter().map(number).collect()
}

/// The warning for labels that were numbered by themselves, if they may not be what the user means.
pub fn doubt_of_labels(labels: &[i64], classes: &[String]) -> Option<String> {
    let doubt = match (labels, lists_several(classes)) {
        ([first, rest @ ..], _) if !rest.is_empty() && rest.iter().all(|label| label == first) => {
            let only = classes.first().map_or(first.to_string(), |name| excerpt(name));
            format!("it has a single class, {only}; choose another `label_column`")
        }
        (_, Some(list)) => {
            format!(
                "{} looks like several labels, and is one class; in Rust read such lists with `open_rows`",
                excerpt(list)
            )
        }
        _ => format!("{}; mend them", spelled_twice(classes)?),
    };
    Some(format!("{doubt}, or confirm the classes with `classes`"))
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

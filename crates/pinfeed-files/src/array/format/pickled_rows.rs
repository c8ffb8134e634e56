//! A pickled list whose items are alike: the rows of one array, or records such as `(picture, label)`.
//!
//! Each item's arrays have names of their own, as in `x.0` and `x.1`. To list those where the items are
//! rows would make a field of each row, and so transpose the data. What is listed then are the columns.

use std::collections::HashSet;
use std::sync::Arc;

use pinfeed_core::DType;

use super::member::{Form, Load, Member};
use super::python::{exact_float, packed};
use crate::array::layout::MAX_EXPANDED_BYTES;
use crate::array::reader::RowReader;
use crate::array::stored::Stored;

/// More items than this are hardly a data set's fields or splits, whatever they hold.
pub(super) const MAX_FIELDS: usize = 8;

/// The types that Python's numbers get, each of which holds those before it.
const PYTHON_TYPES: [DType; 3] = [DType::Bool, DType::I64, DType::F64];

/// An array, as the search of a pickle holds it.
pub(super) struct Found {
    pub member: Member,
    /// `None` if it cannot be used.
    pub form: Option<Form>,
    /// Whether it is a second way to values that another gives.
    pub is_spare: bool,
}

impl Found {
    fn counts(&self) -> bool {
        !self.is_spare && (self.member.is_listed || self.form.is_some())
    }
}

/// A list or a tuple that is not all numbers.
pub(super) struct Sequence<'a> {
    pub name: Option<&'a str>,
    pub is_tuple: bool,
    /// Whether it lies inside another list, and so may be one sample.
    pub is_inner: bool,
    /// For each item, the index after the last array that was found in it.
    pub ends: &'a [usize],
}

/// One place in every item.
struct Column {
    /// What follows the item's position in a name: nothing, or a dot and more.
    place: String,
    /// Indices of arrays, one for each item.
    cells: Vec<usize>,
}

impl Sequence<'_> {
    /// The columns of the items whose arrays are `found`, if they have any. Those or these are left listed.
    pub fn stack(&self, found: &mut [Found]) -> Vec<Found> {
        if !found.iter().any(|found| found.member.is_listed) {
            return Vec::new();
        }
        let (count, columns) = (self.ends.len(), self.columns(found).unwrap_or_default());
        let mut stacks: Vec<_> = columns.iter().map(|column| self.stacked(column, found)).collect();
        let names: HashSet<_> = stacks.iter().map(|stack| stack.member.name()).collect();
        if found.iter().any(|found| names.contains(found.member.name())) {
            stacks.clear();
        }
        let forms = || stacks.iter().map(|stack| stack.form.as_ref());
        let are_alike = !stacks.is_empty() && forms().all(|form| form.is_some());
        // A single value is no field, so an item that has one is a sample.
        let has_labels = count > 1 && forms().flatten().any(|form| form.shape.len() == 1);
        let is_nested =
            are_alike && forms().flatten().all(|form| form.is_python) && columns[0].place.is_empty();
        // As `[xs, ys]` is: a few long lists.
        let may_be_fields = !self.is_inner
            && (2..=MAX_FIELDS).contains(&count)
            && forms().flatten().all(|form| form.shape.get(1).is_some_and(|&len| len > MAX_FIELDS));
        if (has_labels || is_nested && !may_be_fields) && (!self.is_tuple || count > MAX_FIELDS && has_labels)
        {
            found.iter_mut().for_each(|found| (found.member.is_listed, found.is_spare) = (false, true));
            return stacks;
        }
        // `[images, masks]` and `[first_row, second_row]` look the same, so only length gives a hint.
        if count > MAX_FIELDS || are_alike && !self.is_tuple && (count > 2 || is_nested) {
            let warning = Some(self.warning(stacks.first().filter(|_| are_alike)));
            found.iter_mut().for_each(|found| found.member.warning = warning.clone());
        }
        stacks.retain(|_| are_alike && count > 1 && (!self.is_tuple || count > MAX_FIELDS));
        stacks.iter_mut().for_each(|stack| (stack.member.is_listed, stack.is_spare) = (false, true));
        stacks
    }

    /// `None` unless all items have their arrays in the same places.
    fn columns(&self, found: &[Found]) -> Option<Vec<Column>> {
        let (mut columns, mut start) = (Vec::new(), 0);
        for (item, &end) in self.ends.iter().enumerate() {
            let prefix = self.name.map_or(0, |name| name.len() + 1) + item.to_string().len();
            let place = |at: usize| &found[at].member.name()[prefix..];
            let mut cells = (start..end).filter(|&at| found[at].counts());
            if item == 0 {
                columns.extend(cells.clone().map(|at| Column { place: place(at).into(), cells: Vec::new() }));
            }
            for column in &mut columns {
                column.cells.push(cells.next().filter(|&at| place(at) == column.place)?);
            }
            if cells.next().is_some() {
                return None;
            }
            start = end;
        }
        Some(columns)
    }

    fn stacked(&self, Column { place, cells }: &Column, found: &[Found]) -> Found {
        let name = match self.name {
            Some(name) => Some(format!("{name}{place}")),
            None => place.strip_prefix('.').map(String::from),
        };
        let form = common_form(cells.iter().map(|&at| found[at].form.as_ref()));
        let (whole, rows) =
            (form.clone(), Vec::from_iter(cells.iter().map(|&at| found[at].member.load.clone())));
        let load = move || match &whole {
            Ok(form) => join(form, &rows),
            // The item's own error says more, if it has one.
            Err(item) => Err(rows[*item]().map_or_else(
                |cause| format!("in its item {item}, {cause}"),
                |_| format!("it is a list whose item {item} differs in shape or type from those before it"),
            )),
        };
        Found { member: Member::new(name, Arc::new(load)), form: form.ok(), is_spare: false }
    }

    fn warning(&self, first_column: Option<&Found>) -> Arc<str> {
        let (count, list) =
            (self.ends.len(), self.name.map_or("its list".into(), |name| format!("{name:?}")));
        let cure = match first_column {
            Some(column) => format!("ask for the array {:?}", column.member.name()),
            None => "give them one shape and stack them before saving".into(),
        };
        format!("each of the {count} items of {list} is read as arrays of its own; if they are rows, {cure}")
            .into()
    }
}

/// That of an array with these rows, or else the first row that does not fit.
fn common_form<'a>(rows: impl ExactSizeIterator<Item = Option<&'a Form>>) -> Result<Form, usize> {
    let (count, mut common) = (rows.len(), None::<Form>);
    let rank = |form: &Form| PYTHON_TYPES.iter().position(|&dtype| dtype == form.dtype);
    for (item, row) in rows.enumerate() {
        let row = row.ok_or(item)?;
        let common = common.get_or_insert_with(|| row.clone());
        common.is_python &= row.is_python;
        if row.shape != common.shape || row.dtype != common.dtype && !common.is_python {
            return Err(item);
        }
        if rank(row) > rank(common) {
            common.dtype = row.dtype;
        }
    }
    let mut common = common.ok_or(0_usize)?;
    common.shape.insert(0, count);
    Ok(common)
}

fn join(form: &Form, rows: &[Load]) -> Result<Stored, String> {
    let length = form.shape.iter().try_fold(form.dtype.size(), |length, &axis| length.checked_mul(axis));
    let too_large = || format!("stacked, its items are over the limit of {} GiB", MAX_EXPANDED_BYTES >> 30);
    let length = length.filter(|&length| length as u64 <= MAX_EXPANDED_BYTES).ok_or_else(too_large)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| format!("no memory to stack {length} bytes"))?;
    for row in rows {
        let Stored { blob, layout } = row()?;
        let row = RowReader::new(Stored { blob, layout: layout.into_one_row() })?;
        let values = row.read(0).map_err(|error| error.reason().to_string())?;
        match (row.layout.dtype, form.dtype) {
            (from, to) if from == to => bytes.extend_from_slice(&values),
            (DType::Bool, DType::I64) => {
                bytes.extend(values.iter().flat_map(|&value| i64::from(value).to_ne_bytes()))
            }
            (DType::Bool, _) => bytes.extend(values.iter().flat_map(|&value| f64::from(value).to_ne_bytes())),
            _ => {
                for &integer in values.as_chunks().0 {
                    let float = exact_float(i64::from_ne_bytes(integer));
                    bytes.extend(
                        float.ok_or("it holds numbers that no one type holds exactly")?.to_ne_bytes(),
                    );
                }
            }
        }
    }
    packed(form.dtype, form.shape.clone(), bytes)
}

//! Finding the arrays in a pickle: tensors, NumPy's arrays and lists of numbers, wherever they are nested.

use pinfeed_core::{DType, Element};

use super::document::Document;
use super::member::{Load, Member, ready};
use super::pickle::{Call, Id, Pickle, Value};
use super::{numpy_pickle, torch};
use crate::Blob;
use crate::array::layout::{ByteOrder, Layout};
use crate::array::stored::{Region, Stored};

const MAX_DEPTH: usize = 64;
const MAX_MEMBERS: usize = 4_000_000;

/// A pickle can refer to one value many times, so a short one may unfold without end. The work of
/// following it, counted in bytes made, is bounded by this for each of its own bytes.
const WORK_PER_BYTE: usize = 256;
const WORK_PER_VALUE: usize = 32;

/// Each array, named by the keys and positions that lead to it, joined by dots.
pub(super) fn members(document: &Document<'_>) -> Result<Vec<Member>, String> {
    let work_left = document.pickle.length.saturating_add(4096).saturating_mul(WORK_PER_BYTE);
    let mut search = Search { document, members: Vec::new(), open: Vec::new(), work_left };
    search.visit(document.pickle.root, None)?;
    Ok(search.members)
}

struct Search<'a> {
    document: &'a Document<'a>,
    members: Vec<Member>,
    /// The values that lead to the current one.
    open: Vec<Id>,
    work_left: usize,
}

impl Search<'_> {
    fn visit(&mut self, id: Id, name: Option<&str>) -> Result<(), String> {
        self.spend(WORK_PER_VALUE + name.map_or(0, str::len))?;
        // Objects may refer back to their parents, whose arrays are being listed already.
        if self.open.contains(&id) {
            return Ok(());
        }
        if self.open.len() > MAX_DEPTH {
            return Err(format!("its pickle is nested deeper than the limit of {MAX_DEPTH}"));
        }
        self.open.push(id);
        match self.document.pickle.value(id) {
            Value::List(items) => self.visit_list(items, name)?,
            Value::Dict(entries) => self.visit_dict(entries, name)?,
            Value::Call(call) => self.visit_call(call, name)?,
            _ => {
                if let Some(number) = numbers(self.document.pickle, &[id], Vec::new()) {
                    self.add(name, false, ready(number))?;
                }
            }
        }
        self.open.pop();
        Ok(())
    }

    fn visit_list(&mut self, items: &[Id], name: Option<&str>) -> Result<(), String> {
        self.spend(items.len() * size_of::<i64>())?;
        let pickle = self.document.pickle;
        let array = numbers(pickle, items, vec![items.len()]);
        if let Some(array) = array.or_else(|| numpy_pickle::scalars(pickle, items)) {
            return self.add(name, true, ready(array));
        }
        let mut items = items.iter().enumerate();
        items.try_for_each(|(place, &item)| self.visit(item, Some(&join(name, &place.to_string()))))
    }

    fn visit_dict(&mut self, entries: &[Id], name: Option<&str>) -> Result<(), String> {
        for (place, &[key, value]) in entries.as_chunks().0.iter().enumerate() {
            let key = match *self.document.pickle.value(key) {
                Value::Text(text) | Value::Bytes(text) => String::from_utf8_lossy(text).into_owned(),
                Value::Int(number) => number.to_string(),
                _ => match numpy_pickle::encoded_text(self.document.pickle, key) {
                    Some(text) => String::from_utf8_lossy(text).into_owned(),
                    None => place.to_string(),
                },
            };
            self.visit(value, Some(&join(name, &key)))?;
        }
        Ok(())
    }

    fn visit_call(&mut self, call: &Call, name: Option<&str>) -> Result<(), String> {
        let pickle = self.document.pickle;
        let arguments = pickle.list(call.arguments).unwrap_or_default();
        if let Some(tensor) = torch::tensor(self.document, call) {
            return self.add(name, true, tensor);
        }
        if let Some(array) = numpy_pickle::array(self.document, call) {
            self.spend(array.copied)?;
            return self.add(name, !array.is_scalar, ready(array.stored));
        }
        // The state of NumPy's other objects only looks like data: a masked array's starts with its shape.
        if let Some(function) = numpy_pickle::function(pickle, call) {
            let cause = "it is a NumPy object, such as a masked array, and no plain array; save it as one";
            return self.add(name, function != b"dtype", ready(Err(cause.into())));
        }
        // Any other object is searched as the container that it is or has: an `OrderedDict`, a
        // `TensorDataset`, a named tuple.
        self.visit_dict(&call.entries, name)?;
        self.visit_list(&call.items, name)?;
        match call.state {
            Some(state) => self.visit(state, name),
            None => self.visit_list(arguments, name),
        }
    }

    fn add(&mut self, name: Option<&str>, is_listed: bool, load: Load) -> Result<(), String> {
        if self.members.len() == MAX_MEMBERS {
            return Err(format!("its pickle is over the limit of {MAX_MEMBERS} arrays and numbers"));
        }
        self.members.push(Member { name: name.map(str::to_owned), is_listed, load });
        self.spend(size_of::<Stored>())
    }

    fn spend(&mut self, work: usize) -> Result<(), String> {
        self.work_left = self.work_left.checked_sub(work).ok_or_else(|| {
            format!("its pickle repeats its own values past the limit of {WORK_PER_BYTE} times its size")
        })?;
        Ok(())
    }
}

fn join(name: Option<&str>, key: &str) -> String {
    name.map_or_else(|| key.to_owned(), |name| format!("{name}.{key}"))
}

/// An array of `items`, if there are some and all are Python's numbers.
fn numbers(pickle: &Pickle<'_>, items: &[Id], shape: Vec<usize>) -> Option<Result<Stored, String>> {
    fn gather<E: Element>(values: impl Iterator<Item = Option<E>>) -> Option<(DType, Vec<u8>)> {
        Some((E::DTYPE, bytemuck::cast_slice(&values.collect::<Option<Vec<E>>>()?).to_vec()))
    }
    items.first()?;
    let values = || items.iter().map(|&item| pickle.value(item));
    let boolean = |value: &Value| if let Value::Bool(value) = *value { Some(value) } else { None };
    let integer = |value: &Value| if let Value::Int(value) = *value { Some(value) } else { None };
    let float = |value: &Value| match *value {
        Value::Float(value) => Some(value),
        Value::Int(value) if value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Some(value as f64),
        _ => None,
    };
    let (dtype, bytes) = gather(values().map(boolean))
        .or_else(|| gather(values().map(integer)))
        .or_else(|| gather(values().map(float)))?;
    let layout = Layout::row_major(dtype, ByteOrder::NATIVE, shape, 0);
    Some(layout.and_then(|layout| Region::from(Blob::from(bytes)).place(layout)))
}

//! Finding the arrays in a pickle: tensors, NumPy's arrays and lists of numbers, wherever they are nested.
//!
//! Only what is known to be a container is searched. The arguments of any other call mean what its function makes
//! of them, so such an object is refused by its name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::document::Document;
use super::member::{Form, Load, Member, excerpt, ready};
use super::pickle::{Call, Id, Value};
use super::pickled_rows::{Found, MAX_FIELDS, Sequence};
use super::{numpy_pickle, python, torch};
use crate::array::stored::Stored;

const MAX_DEPTH: usize = 64;
const MAX_MEMBERS: usize = 4_000_000;

/// A pickle can refer to one value many times, so a short one may unfold without end. The work of
/// following it, counted in bytes made, is bounded by this for each of its own bytes.
const WORK_PER_BYTE: usize = 256;
const WORK_PER_VALUE: usize = 32;

/// Each array, named by the keys and positions that lead to it, joined by dots.
pub(super) fn members(document: &Document<'_>) -> Result<Vec<Member>, String> {
    let work_left = document.pickle.length.saturating_add(4096).saturating_mul(WORK_PER_BYTE);
    let mut search =
        Search { document, found: Vec::new(), open: Vec::new(), short_and_flawed: HashMap::new(), work_left };
    search.visit(document.pickle.root, None)?;
    search.unlist_settings();
    Ok(search.found.into_iter().map(|found| found.member).collect())
}

struct Search<'a> {
    document: &'a Document<'a>,
    found: Vec<Found>,
    /// The values that lead to the current one.
    open: Vec<Id>,
    /// The lengths of short lists that hold numbers and something else, by their names.
    short_and_flawed: HashMap<String, usize>,
    work_left: usize,
}

impl Search<'_> {
    /// A short list such as `[None, 28, 28]` is no column of the data, unless an array has as many rows.
    fn unlist_settings(&mut self) {
        let listed = self.found.iter().filter(|found| found.member.is_listed);
        let rows: HashSet<_> =
            listed.filter_map(|found| found.form.as_ref()?.shape.first().copied()).collect();
        for Found { member, .. } in self.found.iter_mut().filter(|_| !rows.is_empty()) {
            member.is_listed &= self.short_and_flawed.get(member.name()).is_none_or(|len| rows.contains(len));
        }
    }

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
            Value::List(items) => self.visit_items(items, name, false)?,
            Value::Tuple(items) => self.visit_items(items, name, true)?,
            Value::Dict(entries) => self.visit_dict(entries, name)?,
            Value::Call(call) => self.visit_call(call, name)?,
            _ => {
                if let Some(number) = python::numbers(self.document.pickle, &[id], Vec::new()) {
                    self.add(name, false, described(number, true))?;
                }
            }
        }
        self.open.pop();
        Ok(())
    }

    fn visit_items(&mut self, items: &[Id], name: Option<&str>, is_tuple: bool) -> Result<(), String> {
        self.spend(items.len() * size_of::<i64>())?;
        let pickle = self.document.pickle;
        if let Some(array) = python::numbers(pickle, items, vec![items.len()]) {
            return self.add(name, true, described(array, true));
        }
        if let Some(array) = numpy_pickle::scalars(pickle, items) {
            return self.add(name, true, described(array, false));
        }
        if let Some(cause) = python::flaw_in_numbers(pickle, items) {
            self.add(name, !is_tuple, Err(cause))?;
            let short = name.filter(|_| items.len() <= MAX_FIELDS);
            self.short_and_flawed.extend(short.map(|name| (name.into(), items.len())));
        }
        let is_inner =
            self.open.iter().rev().skip(1).any(|&outer| matches!(pickle.value(outer), Value::List(_)));
        if !is_inner && !items.is_empty() && items.iter().all(|&item| pickle.string(item).is_some()) {
            return self.add(
                name,
                false,
                Err("it is a list of text; number its values before saving".into()),
            );
        }
        let (start, mut ends) = (self.found.len(), Vec::new());
        for (place, &item) in items.iter().enumerate() {
            self.visit(item, Some(&join(name, &place.to_string())))?;
            ends.push(self.found.len() - start);
        }
        let columns = Sequence { name, is_tuple, is_inner, ends: &ends }.stack(&mut self.found[start..]);
        columns.into_iter().try_for_each(|column| self.push(column))
    }

    fn visit_dict(&mut self, entries: &[Id], name: Option<&str>) -> Result<(), String> {
        for (place, &[key, value]) in entries.as_chunks().0.iter().enumerate() {
            match python::key(self.document.pickle, key) {
                Some(key) => self.visit(value, Some(&join(name, &key)))?,
                None => {
                    let key =
                        self.document.pickle.call(key).map_or("tuple".into(), |call| self.class_of(call));
                    let cause = format!("its key is a `{key}`, which makes no name; use text or numbers");
                    self.refuse(Some(&join(name, &format!("<key {place}>"))), cause, &[value])?;
                }
            }
        }
        Ok(())
    }

    fn visit_call(&mut self, call: &Call, name: Option<&str>) -> Result<(), String> {
        let pickle = self.document.pickle;
        if let Some(tensor) = torch::tensor(self.document, call) {
            return self.add(name, true, tensor);
        }
        if let Some(array) = numpy_pickle::array(self.document, call) {
            self.spend(array.copied)?;
            return self.add(name, !array.is_scalar, described(array.stored, false));
        }
        // The state of NumPy's other objects only looks like data: a masked array's starts with its shape.
        if let Some(function) = numpy_pickle::function(pickle, call) {
            let cause = "it is a NumPy object, such as a masked array, and no plain array; save it as one";
            return self.add(name, function != b"dtype", Err(cause.into()));
        }
        let arguments = pickle.list(call.arguments).unwrap_or_default();
        let has_contents = !call.entries.is_empty() || !call.items.is_empty();
        match (pickle.global(call.function).unwrap_or_default(), arguments) {
            ((b"_codecs", b"encode"), _) => Ok(()),
            ((b"builtins" | b"__builtin__", b"range" | b"xrange"), _) => {
                self.add(name, true, python::range(pickle, arguments))
            }
            // Their arguments are their contents.
            ((b"builtins" | b"__builtin__", b"set" | b"frozenset") | (b"collections", b"Counter"), _)
            | ((b"torch", b"Size") | (b"torch.return_types", _), _) => {
                self.visit_items(arguments, name, true)
            }
            // As Python 2 wrote it: a list of pairs.
            ((b"collections", b"OrderedDict"), &[pairs]) if !has_contents => {
                let pairs = pickle.list(pairs).unwrap_or_default();
                self.spend(pairs.len() * WORK_PER_VALUE)?;
                let pairs = pairs.iter().filter_map(|&pair| pickle.list(pair).filter(|pair| pair.len() == 2));
                self.visit_dict(&Vec::from_iter(pairs.flatten().copied()), name)
            }
            // Its attributes have names, but hold the columns in blocks, and transposed.
            ((module, _), _) if module == b"pandas" || module.starts_with(b"pandas.") => {
                let cause = format!("it is a `{}`; save its `.to_numpy()`", self.class_of(call));
                self.refuse(name, cause, &parts_of(call, arguments))
            }
            ((b"torch.utils.data.dataset", b"Subset"), _) => self.visit_subset(call, name),
            _ if has_contents || call.state.is_some_and(|state| self.are_attributes(state)) => {
                self.visit_dict(&call.entries, name)?;
                self.visit_items(&call.items, name, false)?;
                call.state.map_or(Ok(()), |state| self.visit(state, name))
            }
            _ if arguments.is_empty() && call.state.is_none() => Ok(()),
            // A named tuple.
            _ if call.is_new && call.state.is_none() => self.visit_items(arguments, name, true),
            _ => {
                let cause = format!(
                    "it is a `{}`, which only Python can build; save it as an array",
                    self.class_of(call)
                );
                self.refuse(name, cause, &parts_of(call, arguments))
            }
        }
    }

    /// What `random_split` gives. It holds the whole data set, beside the indices of its own samples.
    fn visit_subset(&mut self, call: &Call, name: Option<&str>) -> Result<(), String> {
        let start = self.found.len();
        call.state.map_or(Ok(()), |state| self.visit(state, name))?;
        let warning = Arc::<str>::from(
            "a `Subset` holds all rows of its data set; take the `subset` that each array of `indices` names, \
             the innermost first, or save only those rows",
        );
        self.spend((self.found.len() - start) * WORK_PER_VALUE)?;
        for found in self.found[start..].iter_mut().filter(|found| !found.member.name().ends_with("indices"))
        {
            found.member.warning = Some(warning.clone());
        }
        Ok(())
    }

    /// Whether an object's state is its attributes by name: a dict, or a pair of them if it has slots.
    fn are_attributes(&self, state: Id) -> bool {
        let value = |id| self.document.pickle.value(id);
        match value(state) {
            Value::Tuple(pair) if pair.len() == 2 => {
                matches!((value(pair[0]), value(pair[1])), (Value::None | Value::Dict(_), Value::Dict(_)))
            }
            state => matches!(state, Value::Dict(_)),
        }
    }

    fn class_of(&self, call: &Call) -> String {
        match self.document.pickle.global(call.function) {
            Some((module, name)) => {
                format!("{}.{}", excerpt(module), excerpt(name)).escape_debug().to_string()
            }
            None => "callable".into(),
        }
    }

    /// It is listed only if its `parts` hold arrays. A date or a device beside the data is nothing to trip over.
    fn refuse(&mut self, name: Option<&str>, cause: String, parts: &[Id]) -> Result<(), String> {
        let start = self.found.len();
        parts.iter().try_for_each(|&part| self.visit(part, name))?;
        let holds_arrays = self.found.drain(start..).any(|found| found.member.is_listed);
        self.add(name, holds_arrays, Err(cause))
    }

    fn add(
        &mut self,
        name: Option<&str>,
        is_listed: bool,
        array: Result<(Form, Load), String>,
    ) -> Result<(), String> {
        let (form, load) = match array {
            Ok((form, load)) => (Some(form), load),
            Err(cause) => (None, ready(Err(cause))),
        };
        let member = Member { is_listed, ..Member::new(name.map(str::to_owned), load) };
        self.push(Found { member, form, is_spare: false })
    }

    fn push(&mut self, found: Found) -> Result<(), String> {
        if self.found.len() == MAX_MEMBERS {
            return Err(format!("its pickle is over the limit of {MAX_MEMBERS} arrays and numbers"));
        }
        self.found.push(found);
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

fn described(stored: Result<Stored, String>, is_python: bool) -> Result<(Form, Load), String> {
    stored.map(|stored| (Form { is_python, ..Form::from(&stored.layout) }, ready(Ok(stored))))
}

fn parts_of(call: &Call, arguments: &[Id]) -> Vec<Id> {
    [arguments, call.state.as_slice(), &call.items, &call.entries].concat()
}

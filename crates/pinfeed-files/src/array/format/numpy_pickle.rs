//! NumPy's arrays as they appear in a pickle.

use super::document::Document;
use super::npy;
use super::pickle::{Call, Id, Pickle, Value};
use crate::Blob;
use crate::array::layout::Layout;
use crate::array::stored::{Region, Stored};

pub(super) struct Found {
    pub stored: Result<Stored, String>,
    /// Whether it is one of NumPy's numbers and no array.
    pub is_scalar: bool,
    /// The bytes that had to be decoded, as they could not be used in place.
    pub copied: usize,
}

struct Parts {
    dtype: Id,
    shape: Vec<usize>,
    is_fortran: bool,
    /// Each axis of the array as one of `shape`, if they were stored in another order.
    axes: Option<Vec<usize>>,
    values: Id,
}

const MAX_KEY_BYTES: usize = 4096;

const DAMAGED: &str = "its pickle does not describe an array as NumPy does";

/// The name of what `call` calls, if that is NumPy's.
pub(super) fn function<'a>(pickle: &Pickle<'a>, call: &Call) -> Option<&'a [u8]> {
    let (module, name) = pickle.global(call.function)?;
    (module == b"numpy" || module.starts_with(b"numpy.")).then_some(name)
}

/// The array that `call` would make, if it is a call that makes one.
pub(super) fn array(document: &Document<'_>, call: &Call) -> Option<Found> {
    let pickle = document.pickle;
    let function = function(pickle, call)?;
    let parts = match function {
        b"_reconstruct" => from_state(pickle, call),
        b"_frombuffer" => from_buffer(pickle, call),
        b"scalar" => from_scalar(pickle, call),
        _ => return None,
    };
    let copied = parts.as_ref().and_then(|parts| encoded_text(pickle, parts.values)).map_or(0, <[u8]>::len);
    let stored = parts.ok_or_else(|| DAMAGED.into()).and_then(|parts| place(document, parts));
    Some(Found { stored, is_scalar: function == b"scalar", copied })
}

/// One of NumPy's numbers or strings as a dict's key, spelled as Python's own would be.
pub(super) fn key(pickle: &Pickle<'_>, id: Id) -> Option<String> {
    let parts =
        from_scalar(pickle, pickle.call(id).filter(|call| function(pickle, call) == Some(b"scalar"))?)?;
    let descr = descr(pickle, parts.dtype)?;
    let (order, kind, size) = (descr.get(..1)?, descr.get(1..2)?, descr.get(2..)?.parse::<usize>().ok()?);
    let (unit, size) = if kind == "U" { (4, size.checked_mul(4)?) } else { (size, size) };
    let bytes =
        scalar_bytes(pickle, parts.values, Some(size).filter(|size| (1..=MAX_KEY_BYTES).contains(size))?)?;
    let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    let mut numbers = bytes
        .chunks(unit)
        .map(|unit| if order == ">" { unit.iter().fold(0, push) } else { unit.iter().rfold(0, push) });
    Some(match (kind, unit) {
        ("U", _) => numbers.map(|code| char::from_u32(code as u32)).collect::<Option<_>>()?,
        ("S", _) => String::from_utf8_lossy(&bytes).into_owned(),
        ("b", 1) => if bytes[0] == 0 { "False" } else { "True" }.into(),
        ("u", ..=8) => numbers.next()?.to_string(),
        ("i", ..=8) => ((numbers.next()? << (64 - 8 * unit)) as i64 >> (64 - 8 * unit)).to_string(),
        ("f", 4) => format!("{:?}", f32::from_bits(numbers.next()? as u32)),
        ("f", 8) => format!("{:?}", f64::from_bits(numbers.next()?)),
        _ => return None,
    })
}

/// An array of `items`, if all are numbers and some are NumPy's, as in `list(labels)`.
pub(super) fn scalars(pickle: &Pickle<'_>, items: &[Id]) -> Option<Result<Stored, String>> {
    let scalar = |&id: &Id| {
        let call = pickle.call(id).filter(|call| function(pickle, call) == Some(b"scalar"))?;
        from_scalar(pickle, call)
    };
    let is_plain = |&id: &Id| matches!(pickle.value(id), Value::Bool(_) | Value::Int(_) | Value::Float(_));
    if !items.iter().all(|id| is_plain(id) || scalar(id).is_some()) {
        return None;
    }
    let first = items.iter().find_map(scalar)?;
    let gather = || {
        let common = descr(pickle, first.dtype).ok_or(DAMAGED)?;
        let (dtype, order) = npy::element_type(&common)?;
        let is_alike = |parts: &Parts| descr(pickle, parts.dtype).as_ref() == Some(&common);
        let mut bytes = Vec::new();
        for item in items {
            let parts = scalar(item).filter(is_alike).ok_or("it is a list of numbers of several types")?;
            bytes.extend(scalar_bytes(pickle, parts.values, dtype.size()).ok_or(DAMAGED)?);
        }
        Region::from(Blob::from(bytes)).place(Layout::row_major(dtype, order, vec![items.len()], 0)?)
    };
    Some(gather())
}

fn scalar_bytes(pickle: &Pickle<'_>, id: Id, size: usize) -> Option<Vec<u8>> {
    match *pickle.value(id) {
        Value::Bytes(bytes) => (bytes.len() == size).then(|| bytes.to_vec()),
        _ => decode(encoded_text(pickle, id).filter(|text| text.len() <= 2 * size)?)
            .filter(|bytes| bytes.len() == size),
    }
}

fn from_state(pickle: &Pickle<'_>, call: &Call) -> Option<Parts> {
    let &[.., shape, dtype, fortran, values] = pickle.list(call.state?)? else { return None };
    let is_fortran = matches!(pickle.value(fortran), Value::Bool(true) | Value::Int(1));
    Some(Parts { dtype, shape: pickle.sizes(shape)?, is_fortran, axes: None, values })
}

/// The form of protocol 5.
fn from_buffer(pickle: &Pickle<'_>, call: &Call) -> Option<Parts> {
    let &[values, dtype, shape, order, ref rest @ ..] = pickle.list(call.arguments)? else { return None };
    let (is_fortran, axes) = match (pickle.string(order)?, rest) {
        (b"C", _) => (false, None),
        (b"F", _) => (true, None),
        (b"K", &[axes]) => (false, Some(pickle.sizes(axes)?)),
        _ => return None,
    };
    Some(Parts { dtype, shape: pickle.sizes(shape)?, is_fortran, axes, values })
}

fn from_scalar(pickle: &Pickle<'_>, call: &Call) -> Option<Parts> {
    let &[dtype, values] = pickle.list(call.arguments)? else { return None };
    Some(Parts { dtype, shape: Vec::new(), is_fortran: false, axes: None, values })
}

fn place(document: &Document<'_>, parts: Parts) -> Result<Stored, String> {
    let (dtype, order) = npy::element_type(&descr(document.pickle, parts.dtype).ok_or(DAMAGED)?)?;
    let make = if parts.is_fortran { Layout::column_major } else { Layout::row_major };
    let mut layout = make(dtype, order, parts.shape, 0)?;
    if let Some(axes) = parts.axes {
        layout = layout.transposed(&axes).ok_or(DAMAGED)?;
    }
    let values = values(document, parts.values, layout.end).ok_or(DAMAGED)?;
    if values.len() != layout.end {
        return Err(format!("its shape {:?} does not match its {} bytes", layout.shape, values.len()));
    }
    values.place(layout)
}

/// A `numpy.dtype` as a `.npy` header would spell it.
fn descr(pickle: &Pickle<'_>, dtype: Id) -> Option<String> {
    let call = pickle.call(dtype)?;
    let code = *pickle.list(call.arguments)?.first()?;
    // A `recarray` has the class of its records there.
    let code = pickle.string(code).or(pickle.global(code).map(|_| &b"V"[..]))?;
    let order = pickle.string(*pickle.list(call.state?)?.get(1)?)?;
    let descr: Vec<u8> = order.iter().chain(code).copied().take(32).collect();
    Some(String::from_utf8_lossy(&descr).into_owned())
}

fn values(document: &Document<'_>, id: Id, length: u64) -> Option<Region> {
    if let Value::Bytes(bytes) = document.pickle.value(id) {
        let offset = bytes.as_ptr().addr() - document.bytes.as_ptr().addr();
        return document.region.part(offset as u64, bytes.len() as u64);
    }
    // Protocol 2 spells empty bytes as a call of its own.
    let text = if length == 0 { &[] } else { encoded_text(document.pickle, id)? };
    Some(Blob::from(decode(text)?).into())
}

fn decode(text: &[u8]) -> Option<Vec<u8>> {
    str::from_utf8(text).ok()?.chars().map(|c| c.try_into().ok()).collect()
}

/// The text that stands for bytes, a character each. Protocol 2, which torch uses, has no other way to hold them.
pub(super) fn encoded_text<'a>(pickle: &Pickle<'a>, id: Id) -> Option<&'a [u8]> {
    let call = pickle.call(id)?;
    let &[text, encoding] = pickle.list(call.arguments)? else { return None };
    let is_latin_1 = matches!(
        (pickle.global(call.function)?, pickle.string(encoding)?),
        ((b"_codecs", b"encode"), b"latin1")
    );
    pickle.string(text).filter(|_| is_latin_1)
}

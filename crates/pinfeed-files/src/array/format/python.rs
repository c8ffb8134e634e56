//! Python's own values as they appear in a pickle: numbers, ranges and the keys of dicts.

use std::sync::Arc;

use pinfeed_core::{DType, Element};

use super::member::{Form, Load};
use super::numpy_pickle;
use super::pickle::{Id, Pickle, Value};
use crate::Blob;
use crate::array::layout::{ByteOrder, Layout};
use crate::array::stored::{Region, Stored};

/// As many as a list can have within the limit on instructions.
const MAX_RANGE: i128 = 50_000_000;

/// An array of values that are in memory, without gaps and in this machine's byte order.
pub(super) fn packed(dtype: DType, shape: Vec<usize>, bytes: Vec<u8>) -> Result<Stored, String> {
    Region::from(Blob::from(bytes)).place(Layout::row_major(dtype, ByteOrder::NATIVE, shape, 0)?)
}

/// The float that equals `integer`, if all integers as large have one.
pub(super) fn exact_float(integer: i64) -> Option<f64> {
    (integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(integer as f64)
}

/// An array of `items`, if there are some and all are numbers: of `bool`, `i64` or `f64`, whichever first holds them.
pub(super) fn numbers(
    pickle: &Pickle<'_>,
    items: &[Id],
    shape: Vec<usize>,
) -> Option<Result<Stored, String>> {
    fn gather<E: Element>(values: impl Iterator<Item = Option<E>>) -> Option<(DType, Vec<u8>)> {
        Some((E::DTYPE, bytemuck::cast_slice(&values.collect::<Option<Vec<E>>>()?).to_vec()))
    }
    items.first()?;
    let values = || items.iter().map(|&item| pickle.value(item));
    let boolean = |value: &Value| if let Value::Bool(value) = *value { Some(value) } else { None };
    let integer = |value: &Value| match *value {
        Value::Int(value) => Some(value),
        _ => boolean(value).map(i64::from),
    };
    let float = |value: &Value| match *value {
        Value::Float(value) => Some(value),
        _ => exact_float(integer(value)?),
    };
    let (dtype, bytes) = gather(values().map(boolean))
        .or_else(|| gather(values().map(integer)))
        .or_else(|| gather(values().map(float)))?;
    Some(packed(dtype, shape, bytes))
}

/// Why a list that [`numbers`] does not take, and that is plainly meant as numbers, makes no array.
pub(super) fn flaw_in_numbers(pickle: &Pickle<'_>, items: &[Id]) -> Option<String> {
    let values = || items.iter().map(|&item| pickle.value(item));
    let is_number =
        |value: &Value| matches!(value, Value::Bool(_) | Value::Int(_) | Value::Huge | Value::Float(_));
    if !values().any(is_number) || !values().all(|value| is_number(value) || matches!(value, Value::None)) {
        return None;
    }
    Some(match values().position(|value| matches!(value, Value::None)) {
        Some(place) => format!("it is a list of numbers whose item {place} is None; put a number there"),
        None => "it is a list of numbers that no one type holds exactly".into(),
    })
}

/// The integers of `range(start, stop, step)`, which are made only when they are asked for.
pub(super) fn range(pickle: &Pickle<'_>, arguments: &[Id]) -> Result<(Form, Load), String> {
    let integer =
        |&id: &Id| if let Value::Int(value) = *pickle.value(id) { Some(i128::from(value)) } else { None };
    let bounds: Option<Vec<_>> = arguments.iter().take(4).map(integer).collect();
    let Some(&[start, stop, step @ (..=-1 | 1..)]) = bounds.as_deref() else {
        return Err("it is a range whose bounds are not integers of 64 bits".into());
    };
    let count = ((stop - start + step - step.signum()) / step).max(0);
    if count > MAX_RANGE {
        return Err(format!("it is a range of {count} numbers, and the limit is {MAX_RANGE}"));
    }
    let load = move || {
        let bytes = (0..count).flat_map(|place| ((start + place * step) as i64).to_ne_bytes());
        packed(DType::I64, vec![count as usize], bytes.collect())
    };
    Ok((Form { dtype: DType::I64, shape: vec![count as usize], is_python: false }, Arc::new(load)))
}

/// A key as a part of an array's name. `None` unless it is a plain value, or a short tuple of them.
pub(super) fn key(pickle: &Pickle<'_>, id: Id) -> Option<String> {
    match pickle.value(id) {
        Value::Tuple(items) if items.len() <= 8 => {
            let items: Option<Vec<_>> = items.iter().map(|&item| plain_key(pickle, item)).collect();
            Some(format!("({})", items?.join(", ")))
        }
        _ => plain_key(pickle, id),
    }
}

fn plain_key(pickle: &Pickle<'_>, id: Id) -> Option<String> {
    Some(match *pickle.value(id) {
        Value::None => "None".into(),
        Value::Bool(value) => if value { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        _ => match pickle.string(id).or_else(|| numpy_pickle::encoded_text(pickle, id)) {
            Some(text) => String::from_utf8_lossy(text).into_owned(),
            None => numpy_pickle::key(pickle, id)?,
        },
    })
}

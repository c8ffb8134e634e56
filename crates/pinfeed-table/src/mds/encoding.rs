//! How MDS stores one value.

use pinfeed_core::f16;
use pinfeed_io::Bytes;
use serde_json::Value;

use crate::Cell;

const MAX_AXES: usize = 32;

pub enum Encoding {
    Bytes,
    Text,
    Json,
    /// A number in decimal digits.
    Digits,
    /// Raw pixels, after their size and Pillow's mode.
    Pixels,
    Number(Number),
    /// What the column does not fix, each value starts with.
    Array(Option<Number>, Option<Vec<usize>>),
}

/// numpy's kind, and the width in bytes.
#[derive(Clone, Copy)]
pub struct Number(u8, usize);

impl Encoding {
    pub fn named(name: &str) -> Result<Self, String> {
        let unknown = || format!("the encoding {name:?} is not read");
        let mut parts = name.split(':');
        Ok(match parts.next().unwrap_or_default() {
            "bytes" | "jpeg" | "png" => Self::Bytes,
            "str" | "str_decimal" => Self::Text,
            "json" => Self::Json,
            "str_int" | "str_float" => Self::Digits,
            "pil" => Self::Pixels,
            "int" => Self::Number(Number(b'i', 8)),
            "pkl" => {
                return Err(
                    "it is pickled, and unpickling would run code from the file; leave the column out".into(),
                );
            }
            "ndarray" => {
                let number = parts
                    .next()
                    .filter(|name| !name.is_empty())
                    .map(|name| Number::named(name).ok_or_else(unknown));
                let shape = parts.next().map(|shape| {
                    shape.split(',').map(|len| len.trim().parse().map_err(|_| unknown())).collect()
                });
                Self::Array(number.transpose()?, shape.transpose()?)
            }
            name => Self::Number(Number::named(name).ok_or_else(unknown)?),
        })
    }

    pub fn decode(&self, bytes: Bytes) -> Option<Cell> {
        let text = || str::from_utf8(&bytes).ok();
        match self {
            Self::Bytes => Some(Cell::Bytes(bytes)),
            Self::Text => Some(Cell::Text(text()?.into())),
            Self::Json => serde_json::from_slice(&bytes).ok().map(of_json),
            Self::Digits => text()?.parse().map(Cell::Int).or(text()?.parse().map(Cell::Float)).ok(),
            Self::Pixels => as_pnm(&bytes).map(|file| Cell::Bytes(file.into())),
            Self::Number(number) => number.decode(&bytes),
            Self::Array(number, shape) => {
                let mut rest = &*bytes;
                let number = number.or_else(|| Number::of_code(*rest.split_off_first()?))?;
                let shape = shape.clone().or_else(|| take_shape(&mut rest))?;
                let len = shape.iter().try_fold(number.1, |len, &axis| len.checked_mul(axis));
                (len == Some(rest.len()) && !rest.is_empty() && shape.len() <= MAX_AXES)
                    .then(|| nested(number, &shape, rest))?
            }
        }
    }
}

impl Number {
    fn named(name: &str) -> Option<Self> {
        let (kind, bits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let kind = ["uint", "int", "float"].contains(&kind).then(|| kind.as_bytes()[0])?;
        ["8", "16", "32", "64"].iter().position(|&known| known == bits).map(|place| Self(kind, 1 << place))
    }

    /// The width in bits, and 0, 1 or 2 more for the kind.
    fn of_code(code: u8) -> Option<Self> {
        Some(Self(*b"uif".get(usize::from(code % 8))?, usize::from(code / 8)))
            .filter(|number| number.1.is_power_of_two())
    }

    fn decode(self, bytes: &[u8]) -> Option<Cell> {
        let mut wide = [0; 8];
        wide.get_mut(..self.1).filter(|start| start.len() == bytes.len())?.copy_from_slice(bytes);
        let (bits, unused) = (u64::from_le_bytes(wide), 64 - 8 * self.1);
        match self {
            Self(b'u', _) => bits.try_into().ok().map(Cell::Int),
            Self(b'i', _) => Some(Cell::Int((bits << unused) as i64 >> unused)),
            Self(_, 2) => Some(Cell::Float(f16::from_bits(bits as u16).into())),
            Self(_, 4) => Some(Cell::Float(f32::from_bits(bits as u32).into())),
            Self(_, 8) => Some(Cell::Float(f64::from_bits(bits))),
            _ => None,
        }
    }
}

/// One byte has the number of axes, and below it two bits for the width of their lengths.
fn take_shape(rest: &mut &[u8]) -> Option<Vec<usize>> {
    let first = *rest.split_off_first()?;
    let width = 1 << (first & 3);
    let length = |bytes: &[u8]| bytes.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    Some(rest.split_off(..width * usize::from(first >> 2))?.chunks(width).map(length).collect())
}

fn nested(number: Number, shape: &[usize], bytes: &[u8]) -> Option<Cell> {
    let Some((len, inner)) = shape.split_first() else { return number.decode(bytes) };
    bytes
        .chunks(bytes.len() / len)
        .map(|item| nested(number, inner, item))
        .collect::<Option<_>>()
        .map(Cell::List)
}

/// The pixels as a file that any reader of pictures takes. Alpha is dropped.
fn as_pnm(bytes: &[u8]) -> Option<Vec<u8>> {
    let (head, rest) = bytes.split_first_chunk::<12>()?;
    let [width, height, mode_len] =
        [0, 1, 2].map(|field| u32::from_le_bytes(head.as_chunks().0[field]) as usize);
    let (mode, pixels) = rest.split_at_checked(mode_len)?;
    let (kind, stored, kept) = match mode {
        b"L" => (5, 1, 1),
        b"LA" => (5, 2, 1),
        b"RGB" => (6, 3, 3),
        b"RGBA" => (6, 4, 3),
        _ => return None,
    };
    let mut file = format!("P{kind} {width} {height} 255\n").into_bytes();
    pixels.chunks_exact(stored).for_each(|pixel| file.extend_from_slice(&pixel[..kept]));
    (width.checked_mul(height)?.checked_mul(stored)? == pixels.len()).then_some(file)
}

fn of_json(value: Value) -> Cell {
    match value {
        Value::Null => Cell::Null,
        Value::Bool(value) => Cell::Bool(value),
        Value::Number(number) => {
            number.as_i64().map(Cell::Int).or(number.as_f64().map(Cell::Float)).unwrap_or(Cell::Null)
        }
        Value::String(text) => Cell::Text(text),
        Value::Array(items) => Cell::List(items.into_iter().map(of_json).collect()),
        Value::Object(fields) => {
            Cell::Struct(fields.into_iter().map(|(name, value)| (name, of_json(value))).collect())
        }
    }
}

//! NumPy's `.npy`: a signature, a version, and a Python dictionary that describes the values after it.

use pinfeed_core::DType;

use super::member::excerpt;
use crate::array::layout::{ByteOrder, Layout};

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses headers above 10,000 bytes unless it is told otherwise.
const MAX_HEADER_BYTES: usize = 1 << 20;

/// The bytes up to the first value, from the first 12 of the file.
pub(super) fn header_length(head: &[u8]) -> Result<usize, String> {
    dictionary_range(head).map(|range| range.end)
}

fn dictionary_range(head: &[u8]) -> Result<std::ops::Range<usize>, String> {
    let (start, length) = match *head.strip_prefix(SIGNATURE).ok_or("it is not in the .npy format")? {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
        [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        [major @ (0 | 4..), minor, ..] => {
            return Err(format!("it is .npy version {major}.{minor}, and only 1 to 3 are known"));
        }
        _ => return Err(CUT.into()),
    };
    if length > MAX_HEADER_BYTES {
        return Err(format!("its .npy header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}"));
    }
    Ok(start..start + length)
}

const CUT: &str = "it is cut short inside its .npy header";

/// The layout that `head` declares. It must hold [`header_length`] bytes.
pub(super) fn parse(head: &[u8]) -> Result<Layout, String> {
    let range = dictionary_range(head)?;
    let start = range.end as u64;
    let dictionary = String::from_utf8_lossy(head.get(range).ok_or(CUT)?);
    let mut text = Literal(&dictionary);
    let (mut element, mut fortran, mut shape) = (None, None, None);
    text.expect("{")?;
    while !text.take("}") {
        let key = text.string()?;
        text.expect(":")?;
        match key {
            "descr" => element = Some(text.element()?),
            "fortran_order" => fortran = Some(text.boolean()?),
            "shape" => shape = Some(text.lengths()?),
            _ => return Err(format!("its .npy header has the unknown key {:?}", excerpt(key))),
        }
        text.separator("}")?;
    }
    match (element, fortran, shape) {
        (Some((dtype, order)), Some(false), Some(shape)) => Layout::row_major(dtype, order, shape, start),
        (Some((dtype, order)), Some(true), Some(shape)) => Layout::column_major(dtype, order, shape, start),
        _ => Err("its .npy header lacks one of descr, fortran_order and shape".into()),
    }
}

/// The element type that NumPy writes as `descr`, such as `<f4`.
pub(super) fn element_type(descr: &str) -> Result<(DType, ByteOrder), String> {
    let order = match descr.as_bytes().first() {
        Some(b'<') => ByteOrder::Little,
        Some(b'>') => ByteOrder::Big,
        _ => ByteOrder::NATIVE,
    };
    let dtype = match descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr) {
        "b1" | "?" => DType::Bool,
        "u1" => DType::U8,
        "i1" => DType::I8,
        "u2" => DType::U16,
        "i2" => DType::I16,
        "u4" => DType::U32,
        "i4" => DType::I32,
        "u8" => DType::U64,
        "i8" => DType::I64,
        "f2" => DType::F16,
        "f4" => DType::F32,
        "f8" => DType::F64,
        code => {
            let kind = match code.as_bytes().first() {
                Some(b'O') => "Python objects, as `np.save` makes of a dict, which needs `np.savez`",
                Some(b'U' | b'S' | b'a') => "text",
                Some(b'c') => "complex numbers",
                Some(b'M' | b'm') => "dates or durations",
                Some(b'V') => "structured records or raw bytes",
                _ => "no type of a tensor",
            };
            return Err(unsupported(descr, kind));
        }
    };
    Ok((dtype, order))
}

fn unsupported(descr: &str, kind: &str) -> String {
    format!("its dtype is {:?} ({kind}); save it as booleans, integers or floats", excerpt(descr))
}

/// The rest of a Python literal. The header's grammar has no nesting to follow.
struct Literal<'a>(&'a str);

impl<'a> Literal<'a> {
    fn is_at(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.starts_with(token)
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.is_at(token);
        if found {
            self.0 = &self.0[token.len()..];
        }
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    fn expected(&self, what: &str) -> String {
        format!("its .npy header is damaged: expected {what} at {:?}", excerpt(self.0.trim_end()))
    }

    /// Takes the comma after an item, which only the last before `close` may lack.
    fn separator(&mut self, close: &str) -> Result<(), String> {
        if self.is_at(close) { Ok(()) } else { self.expect(",") }
    }

    fn string(&mut self) -> Result<&'a str, String> {
        // Python 2 marks text with a `u`, and long integers with an `L`.
        self.take("u");
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote));
        let parts = quote.and_then(|quote| self.0.split_once(quote));
        let (string, rest) = parts.ok_or_else(|| self.expected("a string"))?;
        self.0 = rest;
        Ok(string)
    }

    fn element(&mut self) -> Result<(DType, ByteOrder), String> {
        if self.is_at("[") {
            let fields = self.0.rfind(']').map_or(self.0, |end| &self.0[..=end]);
            return Err(unsupported(fields, "structured records"));
        }
        element_type(self.string()?)
    }

    fn boolean(&mut self) -> Result<bool, String> {
        if self.take("True") { Ok(true) } else { self.expect("False").map(|()| false) }
    }

    fn lengths(&mut self) -> Result<Vec<usize>, String> {
        let mut lengths = Vec::new();
        self.expect("(")?;
        while !self.take(")") {
            let rest = self.0.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &self.0[..self.0.len() - rest.len()];
            lengths.push(digits.parse().map_err(|_| self.expected("an axis's length"))?);
            self.0 = rest;
            self.take("L");
            self.separator(")")?;
        }
        Ok(lengths)
    }
}

//! Writing one tensor in version 1 of NumPy's format.

use std::io::{self, Write};

use pinfeed::DType;

use crate::device::Values;

const SIGNATURE: &[u8] = b"\x93NUMPY\x01\x00";

/// The values start at a multiple of this.
const ALIGNMENT: usize = 64;

pub fn write(mut file: impl Write, values: &Values) -> io::Result<()> {
    // NumPy has no bf16.
    let dtype = if values.dtype == DType::BF16 { DType::F32 } else { values.dtype };
    let axes: String = values.shape.iter().map(|len| format!("{len}, ")).collect();
    let axes = axes.trim_end_matches(if values.shape.len() == 1 { &[' '][..] } else { &[',', ' '] });
    let header = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({axes}), }}", describe(dtype)?);

    let prefix = SIGNATURE.len() + size_of::<u16>();
    let padded = (prefix + header.len() + 1).next_multiple_of(ALIGNMENT) - prefix;
    let length = u16::try_from(padded).map_err(|_| io::Error::other("the tensor has too many axes"))?;
    let header = format!("{header:width$}\n", width = padded - 1);
    file.write_all(&[SIGNATURE, &length.to_le_bytes(), header.as_bytes()].concat())?;
    if dtype == values.dtype {
        return file.write_all(&values.bytes);
    }
    values.bytes.chunks(1 << 16).try_for_each(|some| file.write_all(&widen(some)))
}

fn describe(dtype: DType) -> io::Result<String> {
    use DType::*;
    let kind = match dtype {
        Bool => 'b',
        U8 | U16 | U32 | U64 => 'u',
        I8 | I16 | I32 | I64 => 'i',
        F16 | F32 | F64 => 'f',
        other => return Err(io::Error::other(format!("NumPy has no type for {other}"))),
    };
    let order = match dtype.size() {
        1 => '|',
        _ if cfg!(target_endian = "big") => '>',
        _ => '<',
    };
    Ok(format!("{order}{kind}{}", dtype.size()))
}

/// A bf16 is the upper half of an f32.
fn widen(bytes: &[u8]) -> Vec<u8> {
    let (halves, _) = bytes.as_chunks();
    halves.iter().flat_map(|&half| (u32::from(u16::from_ne_bytes(half)) << 16).to_ne_bytes()).collect()
}

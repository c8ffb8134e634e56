//! safetensors: a header's length, the header in JSON, and then the tensors with no gaps.

use pinfeed_core::DType;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::Member;
use crate::array::layout::{ByteOrder, Layout};
use crate::array::stored::Region;

const LENGTH_BYTES: u64 = 8;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub(super) fn has_signature(head: &[u8]) -> bool {
    matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', b'"' | b'}' | b' ' | b'\n' | b'\r' | b'\t', ..])
}

pub(super) fn members(file: &Region) -> Result<Vec<Member>, String> {
    const CUT: &str = "it is cut short inside its safetensors header";
    let length = u64::from_le_bytes(*file.head(LENGTH_BYTES)?.first_chunk().ok_or(CUT)?);
    if length > MAX_HEADER_BYTES {
        return Err(format!(
            "its safetensors header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}"
        ));
    }
    let header = file.part(LENGTH_BYTES, length).ok_or(CUT)?.head(length)?;
    let header: Metadata = serde_json::from_slice(&header)
        .map_err(|cause| format!("its safetensors header is damaged: {cause}"))?;

    let (start, needed) = (LENGTH_BYTES + length, header.data_len() as u64);
    let found = file.len() - start;
    if found != needed {
        let fault = if found < needed { "cut short" } else { "too long" };
        return Err(format!("it is {fault}: its tensors take {needed} bytes, and {found} follow the header"));
    }
    let mut tensors: Vec<_> = header.tensors().into_iter().collect();
    // Empty tensors share their offsets, and the order must not depend on hashing.
    tensors.sort_by(|(a, a_info), (b, b_info)| (a_info.data_offsets, a).cmp(&(b_info.data_offsets, b)));
    let member =
        |(name, info)| Member::ready(name, layout(info, start).and_then(|layout| file.place(layout)));
    Ok(tensors.into_iter().map(member).collect())
}

fn layout(info: &TensorInfo, start: u64) -> Result<Layout, String> {
    let dtype = match info.dtype {
        Dtype::BOOL => DType::Bool,
        Dtype::U8 => DType::U8,
        Dtype::I8 => DType::I8,
        Dtype::U16 => DType::U16,
        Dtype::I16 => DType::I16,
        Dtype::U32 => DType::U32,
        Dtype::I32 => DType::I32,
        Dtype::U64 => DType::U64,
        Dtype::I64 => DType::I64,
        Dtype::F16 => DType::F16,
        Dtype::BF16 => DType::BF16,
        Dtype::F32 => DType::F32,
        Dtype::F64 => DType::F64,
        other => return Err(format!("its dtype is {other}; save it as booleans, integers or wider floats")),
    };
    Layout::row_major(dtype, ByteOrder::Little, info.shape.clone(), start + info.data_offsets.0 as u64)
}

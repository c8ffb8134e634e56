//! IDX, the format of MNIST: two zero bytes, a type, a count of axes, their lengths, then the values.
//! All of it is big-endian.

use pinfeed_core::DType;

use crate::array::layout::{ByteOrder, Layout};

/// The element type and the count of axes, if `head` begins an IDX file.
pub(super) fn signature(head: &[u8]) -> Option<(DType, usize)> {
    let &[0, 0, code, axes @ 1..=255, ..] = head else { return None };
    let dtype = match code {
        0x08 => DType::U8,
        0x09 => DType::I8,
        0x0B => DType::I16,
        0x0C => DType::I32,
        0x0D => DType::F32,
        0x0E => DType::F64,
        _ => return None,
    };
    Some((dtype, axes.into()))
}

/// The layout that `head` declares.
pub(super) fn parse(head: &[u8]) -> Result<Layout, String> {
    let (dtype, axes) = signature(head).ok_or("it is not in the IDX format")?;
    let start = 4 + 4 * axes;
    let lengths = head.get(4..start).ok_or("it is cut short inside its IDX header")?.as_chunks().0;
    let shape = lengths.iter().map(|&length| u32::from_be_bytes(length) as usize).collect();
    Layout::row_major(dtype, ByteOrder::Big, shape, start as u64)
}

//! Values that are stored as their differences from the pixel before.

use pinfeed_core::{BoxError, DType};

use super::tags::{self, Tags, unread};
use crate::decode::packing::Packing;

#[derive(Clone, Copy)]
pub enum Predictor {
    None,
    /// The differences of the values, as integers that wrap.
    Values,
    /// For floats. A row has the highest bytes of all its values, then the next, and so on, as differences.
    Bytes,
}

impl Predictor {
    pub fn of(tags: Tags<'_>, packing: Packing) -> Result<Self, BoxError> {
        match tags.number(tags::PREDICTOR)?.unwrap_or(1) {
            1 => Ok(Self::None),
            2 if !packing.is_packed() => Ok(Self::Values),
            3 if matches!(packing.dtype, DType::F16 | DType::F32 | DType::F64) => Ok(Self::Bytes),
            code => Err(unread(format!("has predictor {code} on {}-bit values", packing.bits), "without it")),
        }
    }

    /// The first `count` values of a chunk's whole `row`, whose pixels have `depth` each.
    pub fn values<'a>(
        self,
        packing: Packing,
        row: &'a [u8],
        count: usize,
        depth: usize,
        room: &'a mut Vec<u8>,
    ) -> &'a [u8] {
        let size = packing.dtype.size();
        match self {
            Self::None => packing.values(row, count, room),
            Self::Values => {
                packing.unpack(row, count, room);
                sum_up(room, size, depth);
                room
            }
            Self::Bytes => {
                room.clear();
                room.extend(row);
                room.resize(row.len() + count * size, 0);
                let (planes, values) = room.split_at_mut(row.len());
                sum_up(planes, 1, depth);
                for (rank, plane) in planes.chunks_exact(row.len() / size).enumerate() {
                    let place = if cfg!(target_endian = "big") { rank } else { size - 1 - rank };
                    values.chunks_exact_mut(size).zip(plane).for_each(|(value, &byte)| value[place] = byte);
                }
                values
            }
        }
    }
}

/// Adds to each integer of `size` bytes the one that is `depth` before it.
fn sum_up(bytes: &mut [u8], size: usize, depth: usize) {
    macro_rules! sum_up {
        ($integer:ty) => {{
            let values = bytes.as_chunks_mut().0;
            for band in 0..depth.min(values.len()) {
                let mut sum: $integer = 0;
                for value in values[band..].iter_mut().step_by(depth) {
                    sum = sum.wrapping_add(<$integer>::from_ne_bytes(*value));
                    *value = sum.to_ne_bytes();
                }
            }
        }};
    }
    match size {
        1 => sum_up!(u8),
        2 => sum_up!(u16),
        4 => sum_up!(u32),
        _ => sum_up!(u64),
    }
}

//! One sample's values, outside any batch.

use smallvec::SmallVec;

use crate::layout::ColumnSpec;
use crate::{BoxError, DType};

/// The values that a sample would have in a batch. A picture's have their channels last.
pub struct LoneRow {
    /// The element type.
    pub dtype: DType,
    /// In the order of memory.
    pub shape: SmallVec<[usize; 4]>,
    /// Whether it is a picture's.
    pub is_picture: bool,
    words: Vec<u64>,
    len: usize,
}

impl LoneRow {
    fn zeroed(dtype: DType, shape: &[usize], is_picture: bool) -> Result<Self, BoxError> {
        let len = shape.iter().fold(dtype.size(), |len, &axis| len.saturating_mul(axis));
        let words = bytemuck::try_zeroed_vec(len.div_ceil(size_of::<u64>()))
            .map_err(|()| format!("no memory for a sample of {len} bytes"))?;
        Ok(Self { dtype, shape: shape.into(), is_picture, words, len })
    }

    /// The values, aligned for any element.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl ColumnSpec {
    /// The row of this kind that `write` writes, as a sample's `write_row` does.
    pub fn lone_row(
        &self,
        write: impl FnOnce(&mut [u8]) -> Result<(), BoxError>,
    ) -> Result<LoneRow, BoxError> {
        let Some(conversion) = self.conversion else {
            let mut row = LoneRow::zeroed(self.dtype, &self.shape, false)?;
            return write(row.bytes_mut()).map(|()| row);
        };
        let [height, width] = self.sides();
        let mut pixels = LoneRow::zeroed(DType::U8, &[height, width, conversion.channels()], true)?;
        write(pixels.bytes_mut())?;
        if self.dtype == DType::U8 {
            return Ok(pixels);
        }
        let mut row = LoneRow::zeroed(self.dtype, &pixels.shape, true)?;
        conversion.channels_last(true).apply(pixels.bytes(), row.bytes_mut(), false);
        Ok(row)
    }
}

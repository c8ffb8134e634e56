//! One tensor of a batch, as a backend and as a device see it.

use crate::DType;
use crate::cast::Cast;
use crate::convert::Conversion;

/// The type and the shape of one dense tensor of a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnLayout {
    pub(super) dtype: DType,
    /// Its bytes have been checked not to overflow.
    pub(super) shape: Vec<usize>,
    pub(super) is_channels_last: bool,
}

impl ColumnLayout {
    /// The element type.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis, in the order of memory.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether these are pictures of shape `[N, H, W, C]`, which a library may prefer to present as
    /// `[N, C, H, W]` with other strides.
    pub fn is_channels_last(&self) -> bool {
        self.is_channels_last
    }

    /// The size of all its elements.
    pub fn bytes(&self) -> usize {
        self.shape.iter().fold(self.dtype.size(), |bytes, &axis| bytes.saturating_mul(axis))
    }
}

/// What a slot holds for a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Staging {
    /// The tensor's own bytes.
    Values,
    /// Pictures as `[N, H, W, C]` u8, for the device to convert.
    Pixels(Conversion),
    /// Pictures of different sizes, in rows of equal length. Each is its height and its width as `u64`s, and then its
    /// own pixels. The device converts them, and sets the margins to the element that `fill` begins with.
    PaddedPixels {
        /// Of the pixels.
        conversion: Conversion,
        /// In this machine's byte order.
        fill: [u8; 8],
    },
    /// For each row, a record of where it is among the resident arrays.
    StoredRows,
    /// For each picture, a record of what it shows of the resident arrays.
    StoredWindows(Conversion),
}

/// What a worker does between a sample's writing and its slot.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Finish {
    Nothing,
    Convert(Conversion),
    Cast(Cast),
}

/// A column in a slot. Only a batch's layout makes one, so a device can rely on its sizes.
#[derive(Clone, Debug)]
pub struct StagedColumn {
    pub(crate) layout: ColumnLayout,
    pub(super) staging: Staging,
    pub(super) bytes: usize,
}

impl StagedColumn {
    /// The tensor that it becomes.
    pub fn layout(&self) -> &ColumnLayout {
        &self.layout
    }

    /// What it holds.
    #[inline]
    pub fn staging(&self) -> Staging {
        self.staging
    }

    /// What it takes in the slot, which can be 0.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

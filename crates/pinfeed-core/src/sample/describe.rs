//! What one sample needs from its batch.

use std::fmt;

use smallvec::SmallVec;

use crate::DType;
use crate::convert::Conversion;

/// How the rows of a column are put together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stacking {
    /// All rows have one shape.
    Stacked,
    /// The sample has no value here. It takes the other rows' shape, and zeros.
    Absent,
    /// Rows differ along their first axis, and are filled up to the longest, rounded up to a
    /// `multiple`. `fill` begins with the bytes of one element.
    Padded { fill: [u8; 8], multiple: usize },
    /// Rows differ along their first axis, and are joined along it.
    Ragged,
    /// Where each row of the ragged column before this one starts, and where the last ends.
    Offsets,
}

/// One sample's row of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSpec {
    pub(crate) dtype: DType,
    /// In the order of memory, without the batch's axis.
    pub(crate) shape: SmallVec<[usize; 4]>,
    pub(crate) conversion: Option<Conversion>,
    pub(crate) stacking: Stacking,
}

impl ColumnSpec {
    /// A row that arrives as it is written.
    #[inline]
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: shape.into(), conversion: None, stacking: Stacking::Stacked }
    }

    /// A picture that is written as interleaved u8 pixels, and arrives through `conversion`.
    #[inline]
    pub fn picture(height: usize, width: usize, conversion: Conversion) -> Self {
        let channels = conversion.channels();
        let shape =
            if conversion.is_channels_last() { [height, width, channels] } else { [channels, height, width] };
        Self { conversion: Some(conversion), ..Self::new(conversion.output(), &shape) }
    }

    pub(crate) fn stacked_as(self, stacking: Stacking) -> Self {
        Self { stacking, ..self }
    }

    /// Whether the two rows can be in one column.
    fn fits(&self, other: &Self) -> bool {
        let varying_axes = usize::from(matches!(self.stacking, Stacking::Padded { .. } | Stacking::Ragged));
        (self.dtype, self.conversion, self.stacking) == (other.dtype, other.conversion, other.stacking)
            && self.shape[varying_axes..] == other.shape[varying_axes..]
    }
}

impl fmt::Display for ColumnSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.dtype, self.shape)
    }
}

/// The columns of one sample, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub(crate) columns: Vec<ColumnSpec>,
    /// The length of each `Vec` of views, in order.
    pub(crate) lists: Vec<usize>,
    pub(crate) max_pixels: Option<u64>,
}

impl Description {
    /// Adds the next column.
    #[inline]
    pub fn push(&mut self, column: ColumnSpec) {
        self.columns.push(column);
    }

    /// The loader's limit on the pixels of a picture, if it was given one.
    #[inline]
    pub fn max_pixels(&self) -> Option<u64> {
        self.max_pixels
    }

    pub(crate) fn clear(&mut self) {
        self.columns.clear();
        self.lists.clear();
    }

    /// Checks that `other` can share a batch with `self`, whose absent columns take its shapes.
    /// The error says what `other` has, and what `self` has.
    pub(crate) fn merge(&mut self, other: &Self) -> Result<(), String> {
        if self.lists != other.lists {
            return Err(format!(
                "it has lists of {:?} views, where others have {:?}",
                other.lists, self.lists
            ));
        }
        for (number, (ours, theirs)) in self.columns.iter_mut().zip(&other.columns).enumerate() {
            if ours.stacking == Stacking::Absent {
                ours.clone_from(theirs);
            } else if theirs.stacking != Stacking::Absent && !ours.fits(theirs) {
                return Err(if (ours.dtype, &ours.shape) != (theirs.dtype, &theirs.shape) {
                    let cure = if ours.conversion.is_some() { "resize or crop" } else { "pad" };
                    format!("field {number} is {theirs}, where others are {ours}; {cure} them to one shape")
                } else {
                    format!("field {number} is normalised, laid out or padded differently from others")
                });
            }
        }
        Ok(())
    }
}

//! What one sample needs from its batch.

use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

use super::frame::Margin;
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
    /// As `Ragged`, with one more step in the first row: for the 0 before a list of ends.
    Ends,
}

/// One sample's row of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSpec {
    pub(crate) dtype: DType,
    /// In the order of memory, without the batch's axis.
    pub(crate) shape: SmallVec<[usize; 4]>,
    pub(crate) conversion: Option<Conversion>,
    pub(crate) stacking: Stacking,
    /// Set if rows differ in height and width, and are padded to the largest.
    pub(crate) margin: Option<Margin>,
    /// Set for a sequence of planes: the margin that they get if it is padded or ragged.
    pub(crate) plane_margin: Option<Margin>,
    /// Whether it is `[height, width, channels]` as it is written, with no conversion.
    pub(crate) is_interleaved: bool,
    /// Whether the row is part of a resident array.
    pub(crate) is_resident: bool,
}

impl ColumnSpec {
    /// A row that arrives as it is written.
    #[inline]
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        let shape = SmallVec::from_slice(shape);
        Self {
            dtype,
            shape,
            conversion: None,
            stacking: Stacking::Stacked,
            margin: None,
            plane_margin: None,
            is_interleaved: false,
            is_resident: false,
        }
    }

    /// A picture that is written as interleaved u8 pixels, and arrives through `conversion`.
    #[inline]
    pub fn picture(height: usize, width: usize, conversion: Conversion) -> Self {
        let channels = conversion.channels();
        let shape =
            if conversion.is_channels_last() { [height, width, channels] } else { [channels, height, width] };
        Self { conversion: Some(conversion), ..Self::new(conversion.output(), &shape) }
    }

    /// A sequence of planes, `[count, height, width]`. If it is padded or ragged, their sides are padded with
    /// zeros to a `multiple`.
    pub fn planes(dtype: DType, shape: [usize; 3], multiple: usize) -> Self {
        Self { plane_margin: Some(Margin { fill: [0; 8], multiple }), ..Self::new(dtype, &shape) }
    }

    /// Marks a row of three axes as a picture with its channels last.
    pub fn interleaved(self) -> Self {
        Self { is_interleaved: self.shape.len() == 3, ..self }
    }

    pub(crate) fn is_channels_last(&self) -> bool {
        self.is_interleaved || self.conversion.is_some_and(|conversion| conversion.is_channels_last())
    }

    /// The values that lie side by side for each pixel, in a row that has a height and a width.
    pub(crate) fn pixel_values(&self) -> usize {
        if self.is_channels_last() { self.shape[2] } else { 1 }
    }

    /// The axes of the height and the width, of a row that has them.
    pub(crate) fn side_axes(&self) -> [usize; 2] {
        let end = self.shape.len() - usize::from(self.is_channels_last());
        [end - 2, end - 1]
    }

    pub(crate) fn sides(&self) -> [usize; 2] {
        self.side_axes().map(|axis| self.shape[axis])
    }

    pub(crate) fn stacked_as(self, stacking: Stacking) -> Self {
        Self { stacking, ..self }
    }

    /// Whether the two rows can be in one column.
    fn fits(&self, other: &Self) -> bool {
        (self.dtype, self.conversion, self.stacking) == (other.dtype, other.conversion, other.stacking)
            && (self.is_resident, self.is_interleaved, self.margin)
                == (other.is_resident, other.is_interleaved, other.margin)
            && (self.shape == other.shape || self.differs_only_where_it_may(other))
    }

    fn differs_only_where_it_may(&self, other: &Self) -> bool {
        let is_sequence =
            matches!(self.stacking, Stacking::Padded { .. } | Stacking::Ragged | Stacking::Ends);
        let may_differ =
            |axis| (axis == 0 && is_sequence) || (self.margin.is_some() && self.side_axes().contains(&axis));
        self.shape.len() == other.shape.len()
            && (0..self.shape.len()).all(|axis| self.shape[axis] == other.shape[axis] || may_differ(axis))
    }

    /// The advice for a row whose type or shape does not fit this one's.
    fn cure(&self, other: &Self) -> &'static str {
        match self.stacking {
            _ if self.dtype != other.dtype => "cast them to one type",
            _ if self.margin.is_some() => "only their heights and widths may differ",
            _ if self.conversion.is_some() => "resize or crop them to one shape",
            Stacking::Padded { .. } if self.shape.len() > 1 => {
                "pad them to one shape, or use `Padded::in_2d`"
            }
            _ => "pad them to one shape",
        }
    }
}

impl fmt::Display for ColumnSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.dtype, self.shape)
    }
}

/// What a field of a record is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldKind {
    Tensor,
    Padded,
    Masked,
    Ragged,
    Optional,
    Text,
    Record,
}

/// What a sample's type does not tell of it, each in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Structure {
    /// The length of each `Vec` of views, and of each record.
    pub lists: Vec<usize>,
    /// The fields of its records.
    pub fields: Vec<(Cow<'static, str>, FieldKind)>,
    /// How many of its values stay on the host.
    pub host_values: usize,
}

/// The columns of one sample, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub(crate) columns: Vec<ColumnSpec>,
    pub(crate) structure: Structure,
}

impl Description {
    /// Readies it for another sample.
    #[inline]
    pub fn clear(&mut self) {
        self.columns.clear();
        self.structure.lists.clear();
        self.structure.fields.clear();
        self.structure.host_values = 0;
    }

    /// Whether any column is part of a resident array.
    pub fn has_resident_column(&self) -> bool {
        self.columns.iter().any(|column| column.is_resident)
    }

    /// The number and the row of the largest column that is not, if that has more than `bytes`.
    pub fn computed_column_over(&self, bytes: usize) -> Option<(usize, &ColumnSpec)> {
        let size = |spec: &ColumnSpec| spec.shape.iter().fold(spec.dtype.size(), |a, &b| a.saturating_mul(b));
        let computed = self.columns.iter().enumerate().filter(|(_, spec)| !spec.is_resident);
        computed.max_by_key(|(_, spec)| size(spec)).filter(|(_, spec)| size(spec) > bytes)
    }

    /// Checks that `other` can share a batch with `self`, whose absent columns take its shapes.
    /// The error says what `other` has, and what `self` has.
    pub fn merge(&mut self, other: &Self) -> Result<(), String> {
        let (ours, theirs) = (&self.structure, &other.structure);
        if ours.fields != theirs.fields {
            return Err(format!(
                "it has the fields {:?}, where others have {:?}",
                theirs.fields, ours.fields
            ));
        }
        if ours != theirs {
            return Err(format!(
                "it has lists of {:?} views, where others have {:?}",
                theirs.lists, ours.lists
            ));
        }
        for (number, (ours, theirs)) in self.columns.iter_mut().zip(&other.columns).enumerate() {
            if ours.stacking == Stacking::Absent {
                ours.clone_from(theirs);
            } else if theirs.stacking != Stacking::Absent && !ours.fits(theirs) {
                return Err(if (ours.dtype, &ours.shape) != (theirs.dtype, &theirs.shape) {
                    format!("field {number} is {theirs}, where others are {ours}; {}", ours.cure(theirs))
                } else if ours.is_resident != theirs.is_resident {
                    format!("field {number} is a view of a resident array in some samples, and not in others")
                } else {
                    format!("field {number} is normalised, laid out or padded differently from others")
                });
            }
        }
        Ok(())
    }
}

//! What one sample needs from its batch.

use std::borrow::Cow;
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
    /// Whether the row is part of a resident array.
    pub(crate) is_resident: bool,
}

impl ColumnSpec {
    /// A row that arrives as it is written.
    #[inline]
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        let shape = SmallVec::from_slice(shape);
        Self { dtype, shape, conversion: None, stacking: Stacking::Stacked, is_resident: false }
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
        let varying_axes =
            usize::from(matches!(self.stacking, Stacking::Padded { .. } | Stacking::Ragged | Stacking::Ends));
        (self.dtype, self.conversion, self.stacking) == (other.dtype, other.conversion, other.stacking)
            && self.is_resident == other.is_resident
            && self.shape[varying_axes..] == other.shape[varying_axes..]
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
                    let cure = if ours.conversion.is_some() { "resize or crop" } else { "pad" };
                    format!("field {number} is {theirs}, where others are {ours}; {cure} them to one shape")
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

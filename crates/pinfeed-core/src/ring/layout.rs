//! Where each row of each column lies in a slot.

use std::ops::Range;

use crate::convert::Conversion;
use crate::sample::{ColumnSpec, Description, Stacking};
use crate::{BoxError, DType};

/// The most that one tensor of a batch may take: 64 GiB.
const MAX_COLUMN_BYTES: u64 = 64 << 30;

/// One tensor of a batch, as a backend sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnLayout {
    /// The tensor's element type.
    pub dtype: DType,
    /// The tensor's shape in the order of memory, so `[N, H, W, C]` for channels-last pictures.
    pub shape: Vec<usize>,
    /// For pictures. Where the ring [converts](super::Ring::converts), the slot holds them as
    /// `[N, H, W, C]` u8; elsewhere this has been applied already.
    pub conversion: Option<Conversion>,
    /// The bytes that the column takes in the slot. It can be 0.
    pub staged_bytes: usize,
}

impl ColumnLayout {
    /// Whether this is a batch of pictures with their channels last in memory.
    pub fn is_channels_last(&self) -> bool {
        self.conversion.is_some_and(|conversion| conversion.is_channels_last())
    }
}

/// How a column's bytes are divided between its rows.
pub(super) enum Division {
    Equal,
    /// Row `i` fills `lengths[i]` steps from its start, and `fill` the rest.
    Padded {
        lengths: Vec<usize>,
        longest: usize,
        fill: [u8; 8],
    },
    /// Row `i` takes the steps from `offsets[i]` to `offsets[i + 1]`.
    Ragged {
        offsets: Vec<usize>,
    },
    /// Row `i` takes step `i + 1`, and row 0 takes step 0 too.
    Offsets,
    /// An optional column that no sample has. It takes no bytes, and is not delivered.
    Absent,
}

/// The layout of one batch.
pub(crate) struct BatchLayout {
    pub rows: usize,
    pub description: Description,
    pub columns: Vec<ColumnLayout>,
    /// For each column, how it is divided, and the bytes in one step along its first varying axis.
    pub(super) divisions: Vec<(Division, usize)>,
    pub(super) ring_converts: bool,
}

impl BatchLayout {
    /// Lays out `rows` samples that all fit `description`. `each` holds their own descriptions,
    /// and may be empty where every column is stacked.
    pub fn new(
        description: Description,
        rows: usize,
        each: &[&Description],
        ring_converts: bool,
    ) -> Result<Self, BoxError> {
        let lay_out = |(number, spec): (usize, &ColumnSpec)| {
            let lengths = each.iter().map(|sample| sample.columns[number].shape[0]);
            lay_out_column(spec, rows, lengths, ring_converts).ok_or_else(|| {
                format!(
                    "field {number} ({spec}) of {rows} samples is over the limit of {} GiB a tensor",
                    MAX_COLUMN_BYTES >> 30
                )
            })
        };
        let (columns, divisions) =
            description.columns.iter().enumerate().map(lay_out).collect::<Result<_, _>>()?;
        Ok(Self { rows, description, columns, divisions, ring_converts })
    }

    /// The bytes of `column` that belong to `row`. Those of different rows never overlap.
    #[inline]
    pub(super) fn span(&self, column: usize, row: usize) -> Range<usize> {
        let (division, step) = &self.divisions[column];
        let steps = match division {
            Division::Equal => row..row + 1,
            Division::Padded { longest, .. } => row * longest..(row + 1) * longest,
            Division::Ragged { offsets } => offsets[row]..offsets[row + 1],
            Division::Offsets => row + usize::from(row > 0)..row + 2,
            Division::Absent => 0..0,
        };
        steps.start * step..steps.end * step
    }

    /// For each column, whether any sample has it.
    pub fn present(&self) -> Vec<bool> {
        self.divisions.iter().map(|(division, _)| !matches!(division, Division::Absent)).collect()
    }
}

/// `None` if the column is too large.
fn lay_out_column(
    spec: &ColumnSpec,
    rows: usize,
    lengths: impl Iterator<Item = usize>,
    ring_converts: bool,
) -> Option<(ColumnLayout, (Division, usize))> {
    let (division, outer, inner) = match spec.stacking {
        Stacking::Stacked => (Division::Equal, vec![rows], &spec.shape[..]),
        Stacking::Absent => (Division::Absent, vec![0], &[][..]),
        Stacking::Offsets => (Division::Offsets, vec![rows + 1], &[][..]),
        Stacking::Padded { fill, multiple } => {
            let lengths: Vec<usize> = lengths.collect();
            let longest = lengths.iter().max()?.checked_next_multiple_of(multiple)?;
            (Division::Padded { lengths, longest, fill }, vec![rows, longest], &spec.shape[1..])
        }
        Stacking::Ragged => {
            let mut offsets = vec![0_usize];
            for length in lengths {
                offsets.push(offsets.last()?.checked_add(length)?);
            }
            let total = offsets[rows];
            (Division::Ragged { offsets }, vec![total], &spec.shape[1..])
        }
    };
    let times =
        |bytes: usize, axes: &[usize]| axes.iter().try_fold(bytes, |bytes, &axis| bytes.checked_mul(axis));
    let shape = [&outer, inner].concat();
    times(spec.dtype.size(), &shape).filter(|&bytes| bytes as u64 <= MAX_COLUMN_BYTES)?;

    let staged_size = if ring_converts && spec.conversion.is_some() { 1 } else { spec.dtype.size() };
    let step = times(staged_size, inner)?;
    let staged_bytes = times(step, &outer)?;
    Some((
        ColumnLayout { dtype: spec.dtype, shape, conversion: spec.conversion, staged_bytes },
        (division, step),
    ))
}

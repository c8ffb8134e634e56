//! The layout of one batch.

use std::ops::Range;

use super::column::{ColumnLayout, Finish, StagedColumn, Staging};
use super::description::{ColumnSpec, Description, Stacking};
use super::frame::SIZE_BYTES;
use crate::DType;
use crate::cast::Cast;
use crate::residence::WindowRecord;

/// The most that one tensor of a batch may take: 64 GiB.
const MAX_COLUMN_BYTES: u64 = 64 << 30;

/// How a ring wants its batches.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// The type in which each is delivered, by its number.
    pub element_types: [DType; DType::ALL.len()],
    /// Whether a device converts pictures and gathers resident rows. If not, the workers do.
    pub is_for_device: bool,
}

/// How a column's bytes are divided between its rows.
pub(crate) enum Division {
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

/// The heights and widths of rows that are padded along both.
pub(crate) struct Sides {
    pub each: Vec<[usize; 2]>,
    pub padded: [usize; 2],
    pub fill: [u8; 8],
}

/// A column, and how its rows are written.
pub(crate) struct Column {
    pub staged: StagedColumn,
    pub division: Division,
    pub sides: Option<Sides>,
    /// The slot's bytes in one step along the first varying axis.
    pub step: usize,
    pub finish: Finish,
}

pub(crate) struct BatchLayout {
    pub rows: usize,
    pub description: Description,
    pub columns: Vec<Column>,
}

impl BatchLayout {
    /// Lays out `rows` samples that all fit `description`. `each` holds their own descriptions,
    /// and may be empty where every column is stacked.
    pub fn new(
        description: Description,
        rows: usize,
        each: &[&Description],
        format: Format,
    ) -> Result<Self, String> {
        let lay_out = |(number, spec): (usize, &ColumnSpec)| {
            let dtype = format.element_types[spec.dtype as usize];
            if spec.conversion.is_some() && dtype != spec.dtype {
                return Err(format!(
                    "field {number} is a picture of {}, which this backend lacks",
                    spec.dtype
                ));
            }
            let each = each.iter().map(|sample| &sample.columns[number]);
            Column::new(spec, dtype, rows, each, format.is_for_device).ok_or_else(|| {
                let limit = MAX_COLUMN_BYTES >> 30;
                format!("field {number} ({spec}) of {rows} samples is over the limit of {limit} GiB a tensor")
            })
        };
        let columns = description.columns.iter().enumerate().map(lay_out).collect::<Result<_, _>>()?;
        Ok(Self { rows, description, columns })
    }

    pub fn staged(&self) -> Vec<StagedColumn> {
        self.columns.iter().map(|column| column.staged.clone()).collect()
    }
}

impl Column {
    /// `None` if it is too large.
    fn new<'a>(
        spec: &ColumnSpec,
        dtype: DType,
        rows: usize,
        each: impl Iterator<Item = &'a ColumnSpec> + Clone,
        is_for_device: bool,
    ) -> Option<Self> {
        let (mut row_shape, mut sides) = (spec.shape.clone(), None);
        if let Some(margin) = spec.margin {
            let each: Vec<_> = each.clone().map(ColumnSpec::sides).collect();
            for (side, axis) in spec.side_axes().into_iter().enumerate() {
                let largest = each.iter().map(|size| size[side]).max()?;
                row_shape[axis] = largest.checked_next_multiple_of(margin.multiple)?;
            }
            sides =
                Some(Sides { each, padded: spec.side_axes().map(|axis| row_shape[axis]), fill: margin.fill });
        }
        let lengths = each.map(|spec| spec.shape[0]);
        let (division, outer, inner) = match spec.stacking {
            Stacking::Stacked => (Division::Equal, vec![rows], &row_shape[..]),
            Stacking::Absent => (Division::Absent, vec![0], &[][..]),
            Stacking::Offsets => (Division::Offsets, vec![rows + 1], &[][..]),
            Stacking::Padded { fill, multiple } => {
                let lengths: Vec<usize> = lengths.collect();
                let longest = lengths.iter().max()?.checked_next_multiple_of(multiple)?;
                (Division::Padded { lengths, longest, fill }, vec![rows, longest], &row_shape[1..])
            }
            Stacking::Ragged | Stacking::Ends => {
                let (mut offsets, mut end) = (vec![0], usize::from(spec.stacking == Stacking::Ends));
                for length in lengths {
                    end = end.checked_add(length)?;
                    offsets.push(end);
                }
                let total = offsets[rows];
                (Division::Ragged { offsets }, vec![total], &row_shape[1..])
            }
        };
        let times = |bytes: usize, axes: &[usize]| {
            axes.iter().try_fold(bytes, |bytes, &axis| bytes.checked_mul(axis))
        };
        let shape = [&outer, inner].concat();
        times(dtype.size().max(spec.dtype.size()), &shape)
            .filter(|&bytes| bytes as u64 <= MAX_COLUMN_BYTES)?;

        let (staging, step) =
            match (spec.conversion.filter(|_| is_for_device), spec.is_resident && is_for_device) {
                (Some(conversion), true) => (Staging::StoredWindows(conversion), size_of::<WindowRecord>()),
                (Some(conversion), false) => match spec.margin {
                    None => (Staging::Pixels(conversion), times(1, inner)?),
                    Some(margin) => (
                        Staging::PaddedPixels { conversion, fill: margin.fill },
                        SIZE_BYTES + times(1, inner)?.next_multiple_of(SIZE_BYTES),
                    ),
                },
                (None, true) => (Staging::StoredRows, size_of::<u64>()),
                (None, false) => (Staging::Values, times(dtype.size(), inner)?),
            };
        let finish = match (staging, spec.conversion) {
            (Staging::Values, Some(conversion)) => Finish::Convert(conversion),
            (Staging::Values, None) if dtype != spec.dtype => {
                Finish::Cast(Cast { from: spec.dtype, to: dtype })
            }
            _ => Finish::Nothing,
        };
        let layout = ColumnLayout { dtype, shape, is_channels_last: spec.is_channels_last() };
        Some(Self {
            staged: StagedColumn { layout, staging, bytes: times(step, &outer)? },
            division,
            sides,
            step,
            finish,
        })
    }

    /// The bytes that belong to `row`. Those of different rows never overlap.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        let steps = match &self.division {
            Division::Equal => row..row + 1,
            Division::Padded { longest, .. } => row * longest..(row + 1) * longest,
            Division::Ragged { offsets } => offsets[row]..offsets[row + 1],
            Division::Offsets => row + usize::from(row > 0)..row + 2,
            Division::Absent => 0..0,
        };
        steps.start * self.step..steps.end * self.step
    }

    /// Keeps the first `rows` of a stacked column.
    pub fn truncate(&mut self, rows: usize) {
        assert!(matches!(self.division, Division::Equal) && rows <= self.staged.layout.shape[0]);
        (self.staged.layout.shape[0], self.staged.bytes) = (rows, rows * self.step);
    }
}

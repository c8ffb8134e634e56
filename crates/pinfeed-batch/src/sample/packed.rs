//! Rows of tokens that hold several documents.

use super::{Assembler, Sample};
use crate::error::Mistake;
use crate::layout::{ColumnSpec, Description, Stacking};
use crate::rows::RowWriter;
use crate::{Backend, BoxError, DType, Scratch};

/// One row that packing has made. Its batch is a [`PackedBatch`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackedRow {
    tokens: Vec<u32>,
    segments: Vec<Segment>,
    len: usize,
    padding: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Segment {
    len: usize,
    /// How many of its first tokens are no targets.
    unlearned: usize,
}

/// A batch of `N` packed rows of `T` tokens.
///
/// A segment is a document, or the part of it that is in one row, or a row's padding.
#[derive(Debug)]
#[non_exhaustive]
pub struct PackedBatch<B: Backend> {
    /// Of shape `[N, T]`.
    pub tokens: B::Tensor<i64>,
    /// Of shape `[N, T]`: each token's place in its segment.
    pub positions: B::Tensor<i64>,
    /// Of shape `[N, T]`: true at the tokens that are to be predicted from those before them. It is false at a
    /// segment's first token, in a prompt and in padding.
    pub loss_mask: B::Tensor<bool>,
    /// Where each segment starts in the flattened batch, and then `N * T`, as variable-length attention takes it.
    pub cu_seqlens: B::Tensor<i32>,
    /// The length of the longest segment.
    pub max_seqlen: usize,
}

impl PackedRow {
    /// Its tokens, without the padding.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// With that of the padding, if there is any.
    fn segments(&self) -> impl Iterator<Item = Segment> {
        let len = self.len - self.tokens.len();
        self.segments.iter().copied().chain((len > 0).then_some(Segment { len, unlearned: len }))
    }

    /// Has `write` set each segment's part of the next column.
    fn write_segments<E: bytemuck::Pod>(
        &self,
        row: &mut RowWriter<'_>,
        write: impl Fn(&mut [E], Segment),
    ) -> Result<(), BoxError> {
        row.column(|bytes, _| {
            let mut rest = bytemuck::cast_slice_mut(bytes);
            for segment in self.segments() {
                write(rest.split_off_mut(..segment.len).expect("the segments fill the row"), segment);
            }
            Ok(())
        })
    }
}

/// A row of `len` tokens that is all `padding` so far.
pub fn empty_row(len: usize, padding: i64) -> PackedRow {
    PackedRow { tokens: Vec::new(), segments: Vec::new(), len, padding }
}

/// Adds a segment, for which there must be room. Its first `prompt` tokens are no targets.
pub fn add_to_row(row: &mut PackedRow, tokens: &[u32], prompt: usize) {
    assert!((1..=row.len - row.tokens.len()).contains(&tokens.len()));
    row.tokens.reserve_exact(row.len - row.tokens.len());
    row.tokens.extend_from_slice(tokens);
    row.segments.push(Segment { len: tokens.len(), unlearned: prompt.clamp(1, tokens.len()) });
}

impl Sample for PackedRow {
    type Batch<B: Backend> = PackedBatch<B>;
    const NEEDS_WHOLE_BATCH: bool = true;

    fn describe_columns(&self, description: &mut Description, _: &mut Scratch) -> Result<(), BoxError> {
        let rows = [DType::I64, DType::I64, DType::Bool].map(|dtype| ColumnSpec::new(dtype, &[self.len]));
        let ends = ColumnSpec::new(DType::I32, &[self.segments().count()]).stacked_as(Stacking::Ends);
        description.columns.extend(rows.into_iter().chain([ends]));
        description.structure.host_values += 1;
        Ok(())
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        row.column(|bytes, _| {
            let (tokens, padding) = bytemuck::cast_slice_mut::<_, i64>(bytes).split_at_mut(self.tokens.len());
            tokens.iter_mut().zip(&self.tokens).for_each(|(wide, &token)| *wide = token.into());
            padding.fill(self.padding);
            Ok(())
        })?;
        self.write_segments(row, |positions, _| {
            positions.iter_mut().zip(0_i64..).for_each(|(to, at)| *to = at)
        })?;
        self.write_segments(row, |mask: &mut [u8], Segment { unlearned, .. }| {
            mask[..unlearned].fill(false.into());
            mask[unlearned..].fill(true.into());
        })?;
        let (number, mut end) = (row.number(), row.number() * self.len);
        if i32::try_from(end + self.len).is_err() {
            return Err(Mistake(format!("a packed batch may have {} tokens at most", i32::MAX)).into());
        }
        row.column(|bytes, _| {
            let lens =
                (number == 0).then_some(0).into_iter().chain(self.segments().map(|segment| segment.len));
            for (to, len) in bytemuck::cast_slice_mut::<_, i32>(bytes).iter_mut().zip(lens) {
                end += len;
                *to = end as i32;
            }
            Ok(())
        })?;
        row.keep(self.segments().map(|segment| segment.len).max().unwrap_or(0));
        Ok(())
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> PackedBatch<B> {
        PackedBatch {
            tokens: batch.tensor(),
            positions: batch.tensor(),
            loss_mask: batch.tensor(),
            cu_seqlens: batch.tensor(),
            max_seqlen: batch.host_values().into_iter().max().unwrap_or(0),
        }
    }
}

//! One epoch of a loader, in which workers tally each sample and the tallies are joined in the epoch's order.

use pinfeed_batch::internal::SingleColumn;

use super::tally::{Tally, Turns};
use crate::context::decoding;
use crate::loader::ending_with;
use crate::{BoxError, Context, DType, Error, ErrorKind, Host, LoaderBuilder, OnHost, Result};

/// Tallies are joined in batches of this size, so it is part of what fixes the last bits of a result.
const BATCH_SIZE: usize = 64;

/// The means and standard deviations of a data set's values, as its batches would hold them.
///
/// They are taken over one epoch of a loader's builder, with its `map`, order, workers and fault policy. Its
/// samples are each one picture or tensor, of any size. NaN counts as missing. The number of workers never changes a bit.
///
/// ```
/// # use pinfeed_core::{Loader, Moments};
/// let moments = Moments::per_column(Loader::builder(vec![[1.0, 5.0], [3.0, f32::NAN]]))?;
/// assert_eq!((moments.mean(), moments.std()), (&[2.0, 5.0][..], &[1.0, 0.0][..]));
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    mean: Vec<f64>,
    std: Vec<f64>,
    counts: Vec<u64>,
    dtype: DType,
}

#[derive(Clone, Copy)]
enum Axis {
    Channels,
    Columns,
    None,
}

impl Moments {
    /// One for each channel of a picture, or each place along a tensor's first axis. An `Image` has levels from 0 to 255.
    pub fn per_channel<T: SingleColumn>(samples: LoaderBuilder<T>) -> Result<Self> {
        Self::along(Axis::Channels, samples)
    }

    /// One for each place along a tensor's last axis, such as a table's column. For a picture it is
    /// [`per_channel`](Self::per_channel).
    pub fn per_column<T: SingleColumn>(samples: LoaderBuilder<T>) -> Result<Self> {
        Self::along(Axis::Columns, samples)
    }

    /// One for all the values together.
    pub fn overall<T: SingleColumn>(samples: LoaderBuilder<T>) -> Result<Self> {
        Self::along(Axis::None, samples)
    }

    /// The means. One with no values is NaN.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The standard deviations of the values themselves, as NumPy's `std` gives: the divisor is their count.
    pub fn std(&self) -> &[f64] {
        &self.std
    }

    /// How many values each was taken from.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The values' type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    fn along<T: SingleColumn>(axis: Axis, samples: LoaderBuilder<T>) -> Result<Self> {
        let tallied =
            samples.try_map(move |sample, ctx| decoding(ctx, |ctx| Tallies::of(&sample, axis, ctx)));
        let Tallies { each, dtype, .. } = join_epoch(tallied)?;
        let mean = |tally: &Tally| if tally.count == 0 { f64::NAN } else { tally.mean };
        Ok(Self {
            mean: each.iter().map(mean).collect(),
            std: each.iter().map(|tally| (tally.squares / tally.count as f64).sqrt()).collect(),
            counts: each.iter().map(|tally| tally.count).collect(),
            dtype,
        })
    }
}

fn join_epoch(tallied: LoaderBuilder<Tallies>) -> Result<Tallies> {
    let joined = tallied.try_map_batch(|batch, _| {
        let all = batch.into_iter().try_fold(None, Tallies::after)?;
        Ok(Vec::from_iter(all.map(OnHost)))
    });
    let loader = ending_with(joined.batch_size(BATCH_SIZE).drop_last(false), 0).build(Host)?;
    let mut all = None;
    for batch in &loader {
        all = batch?.into_iter().try_fold(all, Tallies::after)?;
    }
    all.ok_or_else(|| Error::argument("no sample was loaded, so there is no mean"))
}

/// Those of one sample, or of several.
#[derive(Clone)]
struct Tallies {
    each: Vec<Tally>,
    dtype: DType,
    /// The index of the first sample.
    first: usize,
}

impl Tallies {
    fn of(sample: &impl SingleColumn, axis: Axis, ctx: &mut Context) -> Result<Self, BoxError> {
        let row = sample.spec(ctx.scratch())?.lone_row(|bytes| sample.write_row(bytes, ctx.scratch()))?;
        let turns = match (axis, &row.shape[..]) {
            (Axis::None, _) | (_, []) => Turns { count: 1, run: 1 },
            (Axis::Channels, [count, rest @ ..]) if !row.is_picture => {
                Turns { count: *count, run: rest.iter().product() }
            }
            (_, [.., count]) => Turns { count: *count, run: 1 },
        };
        Ok(Self { each: turns.tally(row.bytes(), row.dtype)?, dtype: row.dtype, first: ctx.index() })
    }

    fn after(earlier: Option<Self>, next: Self) -> Result<Option<Self>> {
        let Some(mut all) = earlier else { return Ok(Some(next)) };
        if (all.each.len(), all.dtype) != (next.each.len(), next.dtype) {
            let [ours, theirs] = [&all, &next].map(|Self { each, dtype, first }| {
                format!("sample {first} has {} channels or columns of {dtype}", each.len())
            });
            let cause = format!(
                "{theirs}, and {ours}; make them alike in `map`, or take the mean along another axis"
            );
            return Err(Error::new(ErrorKind::Mismatch, cause));
        }
        all.each.iter_mut().zip(&next.each).for_each(|(tally, other)| tally.join(other));
        Ok(Some(all))
    }
}

//! The resize in AVX2.
//!
//! Only a weighted sum of whole rows fills every lane of a vector. So the pass along rows turns a band of
//! them on its side, takes such sums, and turns the result back.

mod sum;
mod turn;

use sum::Split;
use turn::BAND;

use super::taps::Taps;
use crate::pixels::{self, Canvas, View};

/// How many rows of the input are asked into the cache before they are read.
const ROWS_AHEAD: usize = 4;

/// Longer rows are left to the portable code, which needs no band of them. So the bands take under 20 MB.
const MAX_ROW_BYTES: usize = 3 << 16;

/// Whether the rows of the input and of the output fill a vector, and are not too long.
pub fn takes(input: View<'_>, x: &Taps) -> bool {
    [input.width, x.runs().len()].iter().all(|width| (32..=MAX_ROW_BYTES).contains(&(width * input.channels)))
}

/// The buffers of the pass along rows.
#[derive(Default)]
pub struct Columns {
    splits: Vec<Option<Split>>,
    /// A band on its side, before and after the pass.
    turned: [Vec<[u8; BAND]>; 2],
}

#[target_feature(enable = "avx2")]
pub fn resize(
    (x, y): (&Taps, &Taps),
    columns: &mut Columns,
    blended: &mut Vec<u8>,
    input: View<'_>,
    out: Canvas<'_>,
) {
    let row_bytes = input.width * input.channels;
    columns.prepare(x, input);
    blended.resize(BAND * row_bytes, 0);
    let (mut taps, mut outs, mut prefetched) = (y.iter(), out.rows(), 0);
    while taps.len() > 0 {
        let height = taps.len().min(BAND);
        for (row, (first, weights)) in blended.chunks_exact_mut(row_bytes).zip(&mut taps) {
            while prefetched < input.height.min(first + weights.len() + ROWS_AHEAD) {
                pixels::prefetch(input.row(prefetched));
                prefetched += 1;
            }
            sum::of_rows(input.rows_from(first), weights, Split::of(weights).as_ref(), row);
        }
        columns.blend(x, View::packed(blended, height, input.width, input.channels), 0, &mut outs);
    }
}

#[target_feature(enable = "avx2")]
pub fn resize_rows_first(
    (x, y): (&Taps, &Taps),
    columns: &mut Columns,
    input: View<'_>,
    between: &mut [u8],
    out: Canvas<'_>,
) {
    columns.prepare(x, input);
    let mut rows = between.chunks_exact_mut(input.channels * x.runs().len());
    for top in (0..input.height).step_by(BAND) {
        columns.blend(x, input, top, &mut rows);
    }
    let between = View::packed(between, input.height, x.runs().len(), input.channels);
    for (out, (first, weights)) in out.rows().zip(y.iter()) {
        sum::of_rows(between.rows_from(first), weights, None, out);
    }
}

impl Columns {
    fn prepare(&mut self, taps: &Taps, input: View<'_>) {
        self.splits.clear();
        self.splits.extend(taps.iter().map(|(_, weights)| Split::of(weights)));
        for (turned, width) in self.turned.iter_mut().zip([input.width, taps.runs().len()]) {
            turned.resize(width * input.channels, [0; BAND]);
        }
    }

    /// Resizes the band of `input` that starts at `top` into the next rows of `outs`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn blend<'a>(
        &mut self,
        taps: &Taps,
        input: View<'_>,
        top: usize,
        outs: &mut impl Iterator<Item = &'a mut [u8]>,
    ) {
        let [before, after] = &mut self.turned;
        turn::into_columns(std::array::from_fn(|y| input.row((top + y).min(input.height - 1))), before);
        let (before, sums) = (before.as_flattened(), after.as_flattened_mut());
        match input.channels {
            1 => blend_turned::<BAND>(taps, &self.splits, before, sums),
            _ => blend_turned::<{ 3 * BAND }>(taps, &self.splits, before, sums),
        }
        turn::into_rows(after, std::array::from_fn(|_| outs.next()));
    }
}

/// A column of pixels takes `BYTES`.
#[target_feature(enable = "avx2")]
fn blend_turned<const BYTES: usize>(taps: &Taps, splits: &[Option<Split>], columns: &[u8], out: &mut [u8]) {
    for ((out, (first, weights)), split) in
        out.as_chunks_mut::<BYTES>().0.iter_mut().zip(taps.iter()).zip(splits)
    {
        // SAFETY: this function has AVX2 enabled.
        unsafe { sum::inlined((&columns[first * BYTES..], BYTES), weights, split.as_ref(), out) };
    }
}

//! Filters along rows and columns: the resizes, and the Gaussian blur.
//!
//! Each row of the output is first blended from whole rows of the input, which is plain vector work,
//! and then resized along its length while it is still in the cache. All arithmetic on
//! pixels is in integers, so every instruction set gives the same bytes.
//!
//! Most bicubic resizes take the passes in the other order, as Pillow does.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod filter;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod taps;

use std::io;

pub use filter::{Filter, Interpolation, nearest_pixel};
use pinfeed_simd::InstructionSet;
use taps::Taps;

use crate::geometry::{Rect, Window};
use crate::pixels::{Canvas, View};

/// The weights and the buffer of one resize, reused for the next.
#[derive(Default)]
pub struct Resizer {
    x: Taps,
    y: Taps,
    /// Rows between the two passes.
    blended: Vec<u8>,
    is_rows_first: bool,
    #[cfg(target_arch = "x86_64")]
    columns: avx2::Columns,
}

impl Resizer {
    /// Sets up the kept pixels of `output`, a window on a picture resized from one `(height, width)`
    /// to another, flips included. Returns the part of the input that they read.
    pub fn prepare(
        &mut self,
        filter: Filter,
        from: (usize, usize),
        to: (usize, usize),
        output: &Window,
    ) -> io::Result<Rect> {
        self.is_rows_first = filter.takes_rows_first(from, to);
        Ok(Rect {
            y: filter.prepare(&mut self.y, 0, from.0, to.0, &output.y)?,
            x: filter.prepare(&mut self.x, 1, from.1, to.1, &output.x)?,
        })
    }

    /// Resizes `input`, which is the part that [`prepare`](Self::prepare) asked for.
    pub fn run(&mut self, input: View<'_>, out: Canvas<'_>) {
        self.run_with(InstructionSet::best(), input, out);
    }

    fn run_with(&mut self, set: InstructionSet, input: View<'_>, out: Canvas<'_>) {
        if input.channels == 1 && self.x.only_picks() && self.y.only_picks() {
            return portable::pick(input, &self.x, &self.y, out);
        }
        #[cfg(target_arch = "x86_64")]
        if set.has_avx2() && avx2::takes(input, &self.x) {
            // SAFETY: the processor has AVX2, as was just checked.
            return unsafe {
                avx2::resize((&self.x, &self.y), &mut self.columns, &mut self.blended, input, out)
            };
        }
        #[cfg(target_arch = "aarch64")]
        if set.has_neon() {
            // SAFETY: the processor has NEON, as was just checked.
            return unsafe { neon::resize(&self.x, &self.y, &mut self.blended, input, out) };
        }
        self.run_portable(input, out);
    }

    /// Whether the prepared resize calls for [`run_rows_first`](Self::run_rows_first).
    pub fn is_rows_first(&self) -> bool {
        self.is_rows_first
    }

    /// The bytes that [`run_rows_first`](Self::run_rows_first) holds between its passes.
    pub fn bytes_between(&self, input: View<'_>) -> usize {
        input.height * self.x.runs().len() * input.channels
    }

    /// [`run`](Self::run), but along all rows into `between`, and then down its columns.
    pub fn run_rows_first(&mut self, input: View<'_>, between: &mut [u8], out: Canvas<'_>) {
        self.run_rows_first_with(InstructionSet::best(), input, between, out);
    }

    fn run_rows_first_with(
        &mut self,
        set: InstructionSet,
        input: View<'_>,
        between: &mut [u8],
        out: Canvas<'_>,
    ) {
        #[cfg(target_arch = "x86_64")]
        if set.has_avx2() && avx2::takes(input, &self.x) {
            // SAFETY: the processor has AVX2, as was just checked.
            return unsafe {
                avx2::resize_rows_first((&self.x, &self.y), &mut self.columns, input, between, out)
            };
        }
        #[cfg(target_arch = "aarch64")]
        if set.has_neon() {
            // SAFETY: the processor has NEON, as was just checked.
            return unsafe {
                neon::resize_rows_first(&self.x, &self.y, &mut self.blended, input, between, out)
            };
        }
        portable::resize_rows_first(&self.x, &self.y, input, between, out);
    }

    fn run_portable(&mut self, input: View<'_>, out: Canvas<'_>) {
        self.blended.resize(input.width * input.channels, 0);
        for (out, (first, weights)) in out.rows().zip(self.y.iter()) {
            portable::blend_rows(input, first, weights, &mut self.blended);
            match input.channels {
                1 => portable::blend_columns::<1>(&self.blended, &self.x, out),
                _ => portable::blend_columns::<3>(&self.blended, &self.x, out),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bytes() {
        let (mut rng, mut resizer) = (Rng::new(0), Resizer::default());
        for round in 0..1200 {
            let [from, to] = [150, 90].map(|most| (1 + rng.below(most), 1 + rng.below(most)));
            let (filter, to) = match round % 4 {
                0 => (Filter::Resize(Interpolation::Bilinear), to),
                1 => (Filter::Resize(Interpolation::Bicubic), to),
                2 => (Filter::Resize(Interpolation::Nearest), to),
                _ => (Filter::Gaussian { radius: rng.below(from.0.min(from.1)) as u32, sigma: 1.7 }, from),
            };
            let channels = if rng.chance(0.2) { 1 } else { 3 };
            let levels: Vec<u8> = (0..from.0 * from.1 * channels).map(|_| rng.next_u64() as u8).collect();
            let mut window = Window::whole(to.0, to.1);
            window.x.crop(rng.below(to.1) as i64 / 2, to.1);
            if rng.chance(0.5) {
                window.x.flip();
            }
            let input = View::packed(&levels, from.0, from.1, channels)
                .crop(&resizer.prepare(filter, from, to, &window).unwrap());
            let [mut out, mut portable, mut rows_first] =
                [1, 2, 3].map(|old| vec![old; window.pixels() * channels]);
            let between = &mut vec![3; resizer.bytes_between(input)];
            resizer.run_portable(input, Canvas::inside(&window, channels, &mut portable));
            let canvas = Canvas::inside(&window, channels, &mut rows_first);
            portable::resize_rows_first(&resizer.x, &resizer.y, input, between, canvas);

            for set in InstructionSet::available() {
                out.fill(1);
                resizer.run_with(set, input, Canvas::inside(&window, channels, &mut out));
                assert!(out == portable, "{set}: {filter:?}, {from:?} to {window:?}");

                out.fill(1);
                between.fill(4);
                resizer.run_rows_first_with(set, input, between, Canvas::inside(&window, channels, &mut out));
                assert!(out == rows_first, "{set}, rows first: {filter:?}, {from:?} to {window:?}");
            }
        }
    }
}

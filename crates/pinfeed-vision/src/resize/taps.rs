//! The weights of a filter along one axis.

use std::ops::Range;

use crate::geometry::Span;

/// Weights are fixed-point numbers with this many bits after the point.
pub const PRECISION: i32 = 14;

/// For each pixel of the output, the run of input pixels that it averages, and their weights.
#[derive(Default)]
pub struct Taps {
    /// Counted from the first input pixel that any of them reads. None is empty.
    runs: Vec<Range<u32>>,
    /// `stride` for each output pixel. They sum to exactly 1, and are 0 past the end of its run.
    weights: Vec<i16>,
    /// The length of the longest run.
    longest: usize,
}

impl Taps {
    /// Sets up the kept pixels of `output`, in the order in which they show, and returns the input
    /// pixels that they read. Each reads its `run`, which never moves back as the pixel moves on, and
    /// `height` gives its weight for one input pixel, on any scale.
    #[inline]
    pub fn prepare(
        &mut self,
        output: &Span,
        run: impl Fn(u32) -> Range<u32>,
        height: impl Fn(u32, u32) -> f64,
    ) -> Range<usize> {
        let kept = output.kept();
        let read = run(kept.start as u32).start..run(kept.end as u32 - 1).end;

        let pixels = (0..kept.len()).map(|place| (kept.start + output.shown_at(place)) as u32);
        self.runs.clear();
        self.runs.extend(pixels.clone().map(run));
        self.longest = self.runs.iter().map(|run| run.len()).max().unwrap_or(1);
        let stride = self.stride();
        self.weights.clear();
        self.weights.resize(kept.len() * stride, 0);
        for ((run, pixel), weights) in
            self.runs.iter_mut().zip(pixels).zip(self.weights.chunks_exact_mut(stride))
        {
            quantise(run.clone().map(|input| height(pixel, input)), weights);
            *run = run.start - read.start..run.end - read.start;
        }
        read.start as usize..read.end as usize
    }

    /// Whether each output pixel is one input pixel.
    pub fn only_picks(&self) -> bool {
        self.longest == 1
    }

    #[inline]
    pub fn runs(&self) -> &[Range<u32>] {
        &self.runs
    }

    #[cfg(target_arch = "aarch64")]
    #[inline]
    pub fn weights(&self) -> &[i16] {
        &self.weights
    }

    /// Even, because vector instructions multiply by pairs.
    #[inline]
    pub fn stride(&self) -> usize {
        self.longest.next_multiple_of(2)
    }

    /// Each output pixel's first input pixel, and the weights of its run.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &[i16])> {
        let weights = self.weights.chunks_exact(self.stride());
        self.runs.iter().zip(weights).map(|(run, weights)| (run.start as usize, &weights[..run.len()]))
    }
}

/// Rounds the running sum, and not each weight, so that errors never add up and a flat area stays flat.
#[inline]
fn quantise(heights: impl Iterator<Item = f64> + Clone, weights: &mut [i16]) {
    let unit = f64::from(1 << PRECISION) / heights.clone().sum::<f64>();
    let (mut sum, mut given) = (0.0, 0);
    for (weight, height) in weights.iter_mut().zip(heights) {
        sum += height;
        // The offset makes the cast round a negative sum down too.
        let due = (sum * unit + (f64::from(1 << PRECISION) + 0.5)) as i32 - (1 << PRECISION);
        *weight = (due - given) as i16;
        given = due;
    }
}

//! The weights of the antialiased bilinear filter along one axis.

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
    /// Even, because vector instructions multiply by pairs.
    stride: usize,
}

impl Taps {
    /// Sets up the kept pixels of `output`, which looks at `from` pixels resized to `to`, in the order
    /// in which they show. Returns the input pixels that they read.
    pub fn prepare(&mut self, from: usize, to: usize, output: &Span) -> Range<usize> {
        let scale = from as f64 / to as f64;
        // Shrinking widens the triangle, which is what antialiases.
        let radius = scale.max(1.0);
        let kept = output.kept();
        let centre = |pixel: usize| (pixel as i32 as f64 + 0.5) * scale;
        let run = |centre: f64| {
            ((centre - radius + 0.5) as i32).max(0) as u32..((centre + radius + 0.5) as u32).min(from as u32)
        };
        let read = run(centre(kept.start)).start..run(centre(kept.end - 1)).end;

        let centres = (0..kept.len()).map(|place| centre(kept.start + output.shown_at(place)));
        self.runs.clear();
        self.runs.extend(centres.clone().map(run));
        self.stride = self.runs.iter().map(|run| run.len()).max().unwrap_or(1).next_multiple_of(2);
        self.weights.clear();
        self.weights.resize(kept.len() * self.stride, 0);
        for ((run, centre), weights) in
            self.runs.iter_mut().zip(centres).zip(self.weights.chunks_exact_mut(self.stride))
        {
            let height = |pixel: u32| radius - (f64::from(pixel) + 0.5 - centre).abs();
            quantise(run.clone().map(height), weights);
            *run = run.start - read.start..run.end - read.start;
        }
        read.start as usize..read.end as usize
    }

    #[inline]
    pub fn runs(&self) -> &[Range<u32>] {
        &self.runs
    }

    #[inline]
    pub fn weights(&self) -> &[i16] {
        &self.weights
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Each output pixel's first input pixel, and the weights of its run.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[i16])> {
        let weights = self.weights.chunks_exact(self.stride);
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
        let due = (sum * unit + 0.5) as i32;
        *weight = (due - given) as i16;
        given = due;
    }
}

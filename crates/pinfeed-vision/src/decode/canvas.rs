//! Putting values of any type where a window shows them, a run of pixels at a time.

use std::ops::Range;

use pinfeed_core::internal::Cast;
use pinfeed_core::{BoxError, DType};

use crate::geometry::{Rect, Window};

/// The memory for what a window shows of a picture's first channels.
pub struct Canvas<'a> {
    out: &'a mut [u8],
    cast: Cast,
    channels: usize,
    rect: Rect,
    /// In values: where the picture's corner would lie, and the steps to its next row, column and channel.
    origin: isize,
    steps: [isize; 3],
    /// A run, once it is cast.
    run: Vec<u8>,
}

impl<'a> Canvas<'a> {
    /// `out` has `channels` values of the type `cast.to` for each pixel of `window`. Its border is left alone.
    pub fn new(
        out: &'a mut [u8],
        window: &Window,
        channels: usize,
        is_channels_last: bool,
        cast: Cast,
    ) -> Self {
        let (width, depth) = (window.x.len() as isize, channels as isize);
        let mut steps =
            if is_channels_last { [width * depth, depth, 1] } else { [width, 1, window.pixels() as isize] };
        let mut origin = 0;
        for (span, step) in [window.y, window.x].iter().zip(&mut steps) {
            let first = if span.is_reversed() { span.kept().len() as isize - 1 } else { 0 };
            origin += (span.before() as isize + first) * *step;
            *step = if span.is_reversed() { -*step } else { *step };
            origin -= span.kept().start as isize * *step;
        }
        Self { out, cast, channels, rect: window.kept(), origin, steps, run: Vec::new() }
    }

    /// The picture's pixels that show.
    pub fn rect(&self) -> Rect {
        self.rect.clone()
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Takes what shows of a `run` of pixels, which starts at column `x` of a row `y` that shows.
    ///
    /// Each pixel has these `channels` side by side, in this machine's byte order.
    pub fn put(&mut self, y: usize, x: usize, channels: Range<usize>, run: &[u8]) -> Result<(), BoxError> {
        let (depth, size) = (channels.len(), self.cast.to.size());
        let pixel = depth * self.cast.from.size();
        let shown = self.rect.x.start.max(x)..self.rect.x.end.min(x + run.len() / pixel);
        let mut run = &run[(shown.start - x) * pixel..(shown.end - x) * pixel];
        let len = shown.len() * depth * size;
        let [down, across, deeper] = self.steps;
        let first = self.origin + y as isize * down + shown.start as isize * across;
        let start_of = |channel: usize| (first + channel as isize * deeper) as usize;

        if across == depth as isize && channels.end <= self.channels {
            return Ok(self.cast.apply(run, &mut self.out[start_of(channels.start) * size..][..len])?);
        }
        if !self.cast.is_copy() {
            self.run.resize(len, 0);
            self.cast.apply(run, &mut self.run)?;
            run = &self.run;
        }
        let scatter = match size {
            1 => scatter::<1>,
            2 => scatter::<2>,
            4 => scatter::<4>,
            _ => scatter::<8>,
        };
        for (place, channel) in (channels.start..channels.end.min(self.channels)).enumerate() {
            scatter(run, place, depth, self.out, start_of(channel), across);
        }
        Ok(())
    }
}

/// Copies the value at `place` in each pixel of `depth` values, to every `step`th value of `out` from `start` on.
fn scatter<const N: usize>(
    run: &[u8],
    place: usize,
    depth: usize,
    out: &mut [u8],
    start: usize,
    step: isize,
) {
    let values = run.as_chunks::<N>().0.chunks_exact(depth).map(|pixel| pixel[place]);
    let out = out.as_chunks_mut::<N>().0;
    let copy = |(to, value): (&mut [u8; N], _)| *to = value;
    match step {
        1 => out[start..].iter_mut().zip(values).for_each(copy),
        -1 => out[..=start].iter_mut().rev().zip(values).for_each(copy),
        _ => values
            .enumerate()
            .for_each(|(x, value)| out[start.wrapping_add_signed(x as isize * step)] = value),
    }
}

/// Sets every value of `out`. A `value` that `dtype` lacks is an error, except that it is rounded to an f32.
pub fn fill(out: &mut [u8], dtype: DType, value: f64) -> Result<(), BoxError> {
    let value = if dtype == DType::F32 { f64::from(value as f32) } else { value };
    let one = &mut [0; 8][..dtype.size()];
    Cast { from: DType::F64, to: dtype }.apply(&value.to_ne_bytes(), one)?;
    if one.iter().all(|&byte| byte == one[0]) {
        out.fill(one[0]);
    } else {
        out.chunks_exact_mut(one.len()).for_each(|to| to.copy_from_slice(one));
    }
    Ok(())
}

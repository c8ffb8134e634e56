//! The shapes of the filters.

use std::io;
use std::ops::Range;

use super::taps::Taps;
use crate::geometry::Span;
use crate::memory::{no_memory, with_memory};

/// The most that the weights along one axis may take. Only a blur of a vast radius comes near it.
const MAX_TAP_BYTES: usize = 1 << 30;

/// How a pixel is computed from those around its place: torchvision's `InterpolationMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel. A resize takes the one under each new pixel's top left corner, as PyTorch does.
    Nearest,
    /// The nearest pixel. A resize takes the one under each new pixel's centre, as Pillow does. Where
    /// that is exactly between two pixels it follows PyTorch's `nearest-exact`, and Pillow may take the other.
    NearestExact,
    /// Linear along each axis. A resize is antialiased.
    Bilinear,
    /// Cubic along each axis, as in Pillow. A resize is antialiased.
    Bicubic,
}

#[derive(Clone, Copy, Debug)]
pub enum Filter {
    Resize(Interpolation),
    /// A smooth resize of a part of the input: its start and its length down and across, in fractions of pixels.
    PartResize {
        interpolation: Interpolation,
        meant: [[f32; 2]; 2],
    },
    /// Keeps the size, and mirrors the picture at its edges. `radius` is less than each side.
    Gaussian {
        radius: u32,
        sigma: f64,
    },
}

impl Filter {
    /// Whether the pass along rows comes first, from one `(height, width)` to another.
    ///
    /// Only a bicubic pass overshoots and is cut at 0 or 255, so only there does the order show. It is then
    /// Pillow 13's, which never holds more pixels between the passes than at one of the ends.
    pub(super) fn takes_rows_first(self, from: (usize, usize), to: (usize, usize)) -> bool {
        let (rows_lost, columns_lost) = (from.0.saturating_sub(to.0), from.1.saturating_sub(to.1));
        matches!(self, Self::Resize(Interpolation::Bicubic)) && rows_lost <= 2 * columns_lost
    }

    /// Sets `taps` to the kept pixels of `output`, which looks at `from` pixels filtered to `to`, down
    /// if `axis` is 0 and across if it is 1.
    /// Returns the input pixels that they read.
    pub(super) fn prepare(
        self,
        taps: &mut Taps,
        axis: usize,
        from: usize,
        to: usize,
        output: &Span,
    ) -> io::Result<Range<usize>> {
        let [start, len] = match self {
            Self::PartResize { meant, .. } => meant[axis].map(f64::from),
            _ => [0.0, from as f64],
        };
        let axis = Axis { taps, from: from as u32, start, scale: len / to as f64, output };
        let reach = match self {
            Self::Resize(_) | Self::PartResize { .. } => 2 * from.div_ceil(to),
            Self::Gaussian { radius, sigma } => (radius as usize).min((4.0 * sigma + 1.0) as usize),
        };
        // Each pixel has a run and its weights, and a blur has its bell.
        let bytes = output.kept().len() * (12 + 2 * from.min(2 * reach)) + 8 * reach;
        if bytes > MAX_TAP_BYTES {
            return Err(no_memory(bytes, "a filter's weights may take 1 GiB; blur with a smaller kernel"));
        }
        with_memory(bytes, || match self {
            Self::Resize(interpolation) | Self::PartResize { interpolation, .. } => match interpolation {
                Interpolation::Nearest => axis.nearest(0.0),
                Interpolation::NearestExact => axis.nearest(0.5),
                Interpolation::Bilinear => axis.antialiased(1.0, |distance| 1.0 - distance),
                Interpolation::Bicubic => axis.antialiased(2.0, cubic),
            },
            Self::Gaussian { radius, sigma } => axis.gaussian(radius, sigma),
        })
    }
}

/// Which of `from` pixels is under the point at `offset` in a new `pixel`, which is `scale` times as large.
#[inline]
pub fn nearest_pixel(pixel: u32, offset: f64, scale: f64, from: u32) -> u32 {
    // In f32, as PyTorch computes it, so that a point on a boundary falls to the same side.
    let place = ((f64::from(pixel) + offset) * f64::from(scale as f32)) as f32;
    (place as u32).min(from - 1)
}

/// Keys' cubic with a slope of -1/2, from a distance of 0 to 2.
#[inline]
fn cubic(distance: f64) -> f64 {
    if distance < 1.0 {
        (1.5 * distance - 2.5) * distance * distance + 1.0
    } else {
        -0.5 * (distance - 1.0) * (distance - 2.0) * (distance - 2.0)
    }
}

struct Axis<'a> {
    taps: &'a mut Taps,
    from: u32,
    start: f64,
    scale: f64,
    output: &'a Span,
}

impl Axis<'_> {
    /// Takes the pixel under the point at `offset` in each new pixel.
    fn nearest(self, offset: f64) -> Range<usize> {
        let run = |pixel: u32| {
            let input = nearest_pixel(pixel, offset, self.scale, self.from);
            input..input + 1
        };
        self.taps.prepare(self.output, run, |_, _| 1.0)
    }

    #[inline]
    fn antialiased(self, support: f64, height: impl Fn(f64) -> f64) -> Range<usize> {
        // Shrinking widens the filter, which is what antialiases.
        let (radius, narrowing) = (support * self.scale.max(1.0), self.scale.max(1.0).recip());
        let centre = |pixel: u32| self.start + (f64::from(pixel) + 0.5) * self.scale;
        let run = |pixel: u32| {
            let [start, end] = [-radius, radius].map(|reach| (centre(pixel) + reach + 0.5) as i32);
            start.max(0) as u32..(end as u32).min(self.from)
        };
        self.taps.prepare(self.output, run, |pixel, input| {
            height((f64::from(input) + 0.5 - centre(pixel)).abs() * narrowing)
        })
    }

    fn gaussian(self, radius: u32, sigma: f64) -> Range<usize> {
        // Beyond four deviations the weights round to nothing.
        let (radius, last) = (radius.min(libm::ceil(4.0 * sigma) as u32), self.from - 1);
        let bell: Vec<_> =
            (0..=radius).map(|at| f64::from(at) / sigma).map(|at| libm::exp(-0.5 * at * at)).collect();
        let at = |distance: u32| bell.get(distance as usize).copied().unwrap_or(0.0);
        let run = |pixel: u32| pixel.saturating_sub(radius)..(pixel + radius).min(last) + 1;
        self.taps.prepare(self.output, run, |pixel, input| {
            // The mirror shows a pixel again beyond each edge, unless it is the edge.
            let before = if input > 0 { at(pixel + input) } else { 0.0 };
            let after = if input < last { at(2 * last - pixel - input) } else { 0.0 };
            before + at(pixel.abs_diff(input)) + after
        })
    }
}

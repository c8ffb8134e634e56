//! Borders that are made of the picture's own pixels.

use std::ops::Range;

use crate::geometry::Rect;
use crate::pixels::View;

/// What a border shows: torchvision's `padding_mode`. The examples add two pixels to each end of `1 2 3 4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PadMode {
    /// The outermost pixel: `1 1 1 2 3 4 4 4`.
    Edge,
    /// A mirror image without the outermost pixel: `3 2 1 2 3 4 3 2`.
    Reflect,
    /// A mirror image with it: `2 1 1 2 3 4 4 3`.
    Symmetric,
}

/// A border at both ends of one axis.
#[derive(Clone, Copy)]
pub struct PaddedAxis {
    pub before: usize,
    /// The picture's pixels.
    pub inside: usize,
    pub after: usize,
    pub mode: PadMode,
}

impl PaddedAxis {
    pub fn len(&self) -> usize {
        self.before.saturating_add(self.inside).saturating_add(self.after)
    }

    /// The picture's pixel that shows at `place`. A border wider than the picture mirrors it again and again.
    #[inline]
    pub fn source(&self, place: usize) -> usize {
        let last = self.inside - 1;
        let (distance, period) = match self.mode {
            PadMode::Edge => return place.saturating_sub(self.before).min(last),
            PadMode::Reflect => (place.abs_diff(self.before), (2 * last).max(1)),
            PadMode::Symmetric => {
                (place.abs_diff(self.before) - usize::from(place < self.before), 2 * self.inside)
            }
        };
        let phase = if distance < period { distance } else { distance % period };
        if phase <= last { phase } else { period - phase - usize::from(self.mode == PadMode::Symmetric) }
    }

    fn sources(&self, places: Range<usize>) -> Range<usize> {
        let sources = places.map(|place| self.source(place));
        let (first, last) = sources.fold((usize::MAX, 0), |(first, last), at| (at.min(first), at.max(last)));
        first..last + 1
    }
}

#[derive(Clone, Copy)]
pub struct Pad {
    pub x: PaddedAxis,
    pub y: PaddedAxis,
}

impl Pad {
    /// The part of the picture that `part` of the result shows.
    pub fn region(&self, part: &Rect) -> Rect {
        Rect { x: self.x.sources(part.x.clone()), y: self.y.sources(part.y.clone()) }
    }

    /// Sets `out` to `part` of the result, given its [`region`](Self::region) as `input`.
    pub fn apply(&self, input: View<'_>, region: &Rect, part: &Rect, out: &mut [u8]) {
        match input.channels {
            1 => self.apply_to::<1>(input, region, part, out),
            _ => self.apply_to::<3>(input, region, part, out),
        }
    }

    fn apply_to<const C: usize>(&self, input: View<'_>, region: &Rect, part: &Rect, out: &mut [u8]) {
        let Range { start, end } = part.x;
        let [left, right] = [self.x.before, self.x.before + self.x.inside].map(|at| at.clamp(start, end));
        let column = |x: usize| self.x.source(x) - region.x.start;
        for (y, out) in part.y.clone().zip(out.as_chunks_mut::<C>().0.chunks_exact_mut(end - start)) {
            let row = input.row(self.y.source(y) - region.y.start).as_chunks().0;
            out[left - start..right - start]
                .copy_from_slice(&row[column(left.min(end - 1))..][..right - left]);
            for x in (start..left).chain(right..end) {
                out[x - start] = row[column(x)];
            }
        }
    }
}

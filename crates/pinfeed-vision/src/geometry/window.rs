//! Crops, pads and flips, of which any sequence folds into one window.

use std::ops::Range;

/// A rectangle of a picture's pixels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: Range<usize>,
    pub y: Range<usize>,
}

impl Rect {
    pub fn whole(height: usize, width: usize) -> Self {
        Self { x: 0..width, y: 0..height }
    }

    pub fn pixels(&self) -> usize {
        self.x.len() * self.y.len()
    }

    /// The part of this rectangle that lies in `region`, counted from the region's corner.
    pub fn within(&self, region: &Self) -> Self {
        let cut = |ours: &Range<usize>, region: &Range<usize>| {
            let [start, end] = [ours.start, ours.end].map(|at| at.clamp(region.start, region.end));
            start - region.start..end - region.start
        };
        Self { x: cut(&self.x, &region.x), y: cut(&self.y, &region.y) }
    }
}

/// What a window shows along one axis: `before` black pixels, `kept` pixels of the picture from
/// `start` on, and black again up to `len`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    len: u32,
    before: u32,
    start: u32,
    kept: u32,
    /// Whether the kept pixels appear last first.
    reversed: bool,
}

impl Span {
    fn whole(len: usize) -> Self {
        Self { len: len as u32, before: 0, start: 0, kept: len as u32, reversed: false }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The picture's pixels that show.
    #[inline]
    pub fn kept(&self) -> Range<usize> {
        self.start as usize..(self.start + self.kept) as usize
    }

    /// Where the kept pixels begin in the window.
    #[inline]
    pub fn before(&self) -> usize {
        self.before as usize
    }

    #[inline]
    pub fn is_reversed(&self) -> bool {
        self.reversed
    }

    /// Which of the kept pixels, counted in the picture, shows at `place` among them.
    #[inline]
    pub fn shown_at(&self, place: usize) -> usize {
        if self.reversed { self.kept as usize - 1 - place } else { place }
    }

    /// Keeps `len` pixels from `offset` on. Those outside the span are black.
    #[inline]
    pub fn crop(&mut self, offset: i64, len: usize) {
        let (begin, end) = (i64::from(self.before), i64::from(self.before + self.kept));
        let (first, last) = (begin.max(offset), end.min(offset.saturating_add(len as i64)));
        self.len = len as u32;
        if first >= last {
            (self.before, self.kept) = (0, 0);
            return;
        }
        self.start += if self.reversed { end - last } else { first - begin } as u32;
        (self.before, self.kept) = ((first - offset) as u32, (last - first) as u32);
    }

    #[inline]
    pub fn flip(&mut self) {
        self.before = self.len - self.before - self.kept;
        self.reversed = !self.reversed;
    }

    /// Looks at what this span shows through `outer`.
    fn look_through(&mut self, outer: &Self) {
        self.crop(outer.start.into(), outer.kept as usize);
        if outer.reversed {
            self.flip();
        }
        self.crop(-i64::from(outer.before), outer.len());
    }

    /// Makes a span with no border one on a picture that is `factor` times smaller, and that has `lead` pixels of
    /// the full size before its first. Returns the same for what it now shows.
    pub fn reduce(&mut self, factor: usize, lead: usize) -> usize {
        let (low, high) = (self.kept().start + lead, self.kept().end + lead);
        let (start, end) = (low / factor, high.div_ceil(factor));
        *self = Self { start: start as u32, reversed: self.reversed, ..Self::whole(end - start) };
        if self.reversed { end * factor - high } else { low % factor }
    }

    /// Where the part of the picture from `low` to `high` shows, cut to the pixels that are kept.
    pub fn locate(&self, [low, high]: [f64; 2]) -> [f64; 2] {
        let (before, kept) = (f64::from(self.before), f64::from(self.kept));
        let [low, high] = [low, high].map(|at| (at - f64::from(self.start)).clamp(0.0, kept));
        if self.reversed { [kept - high, kept - low] } else { [low, high] }.map(|at| before + at)
    }

    /// Where a place in the picture shows, if it does.
    pub fn locate_point(&self, place: f64) -> Option<f64> {
        let kept = f64::from(self.start)..=f64::from(self.start + self.kept);
        (self.kept > 0 && kept.contains(&place)).then(|| self.locate([place; 2])[0])
    }
}

/// A view of a picture. No side is longer than [`MAX_SIDE`](super::MAX_SIDE).
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub x: Span,
    pub y: Span,
}

impl Window {
    #[inline]
    pub fn whole(height: usize, width: usize) -> Self {
        Self { x: Span::whole(width), y: Span::whole(height) }
    }

    /// The picture's pixels that show.
    #[inline]
    pub fn kept(&self) -> Rect {
        Rect { x: self.x.kept(), y: self.y.kept() }
    }

    /// The part of this window that lies in `rect`.
    pub fn narrowed(mut self, rect: &Rect) -> Self {
        self.x.crop(rect.x.start as i64, rect.x.len());
        self.y.crop(rect.y.start as i64, rect.y.len());
        self
    }

    /// Looks at what this window shows through `outer`.
    pub fn look_through(&mut self, outer: &Self) {
        self.x.look_through(&outer.x);
        self.y.look_through(&outer.y);
    }

    #[inline]
    pub fn pixels(&self) -> usize {
        self.x.len() * self.y.len()
    }

    /// Whether none of the picture shows.
    #[inline]
    pub fn is_black(&self) -> bool {
        self.x.kept == 0 || self.y.kept == 0
    }

    #[inline]
    pub fn has_border(&self) -> bool {
        self.x.kept < self.x.len || self.y.kept < self.y.len
    }

    /// Whether it shows the kept pixels as they are, and nothing else.
    pub fn is_plain(&self) -> bool {
        !(self.has_border() || self.x.reversed || self.y.reversed)
    }
}

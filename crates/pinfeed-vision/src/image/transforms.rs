//! Resizes, crops, pads and flips whose parameters are given.

use super::{Image, Padding, Size};
use crate::effect::Effect;
use crate::geometry::{Rect, check_sides};
use crate::pad::{Pad, PadMode, PaddedAxis};
use crate::plan::Operation;
use crate::resize::{Filter, Interpolation};

impl Image {
    /// Sets the interpolation of all later transforms of this image.
    ///
    /// Without it, each has torchvision's default: bilinear for resizes, perspectives and AugMix, and
    /// nearest for rotations, other affine maps and the other automatic augmentations.
    #[must_use]
    #[inline]
    pub fn with_interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation: Some(interpolation), ..self }
    }

    /// Sets the red, green and blue of what later transforms add: borders, and the corners that a
    /// rotation uncovers. It is black by default. A grey image takes the first level.
    #[must_use]
    #[inline]
    pub fn with_fill(self, fill: [u8; 3]) -> Self {
        Self { fill, ..self }
    }

    /// Resizes to exactly `(height, width)` or, given one number, so that the shorter side has that length.
    #[must_use]
    pub fn resize(mut self, size: impl Into<Size>) -> Self {
        let size = size.into();
        let shorter = self.height().min(self.width());
        let scaled = |side: usize| side.saturating_mul(size.height) / shorter;
        let (height, width) = if size.is_one_number {
            (scaled(self.height()), scaled(self.width()))
        } else {
            (size.height, size.width)
        };
        if let Err(fault) = check_sides(height, width) {
            return self.misfit(&fault);
        }
        if (height, width) != (self.height(), self.width()) {
            let filter = Filter::Resize(self.interpolation.unwrap_or(Interpolation::Bilinear));
            self.plan.push(Operation::Resize { height, width, filter });
        }
        self
    }

    /// Resizes the shorter side to `shorter`, or to less if the longer would pass `max_size`.
    ///
    /// With a `shorter` that is no less than `max_size`, the longer side becomes `max_size`.
    #[must_use]
    #[doc(alias("max_size", "LongestMaxSize"))]
    pub fn resize_with_max(self, shorter: usize, max_size: usize) -> Self {
        if let Err(fault) = check_sides(shorter, max_size) {
            return self.misfit(&fault);
        }
        let (mut short, mut long) = (self.height().min(self.width()), self.height().max(self.width()));
        // torchvision rounds down after each of the two steps.
        if shorter < max_size {
            (short, long) = (shorter, long * shorter / short);
        }
        if long > max_size || shorter >= max_size {
            (short, long) = ((short * max_size / long).max(1), max_size);
        }
        let size = if self.height() < self.width() { (short, long) } else { (long, short) };
        self.resize(size)
    }

    /// Keeps a rectangle. What of it lies outside the image has the [fill](Self::with_fill).
    #[must_use]
    #[inline]
    pub fn crop(mut self, top: i64, left: i64, height: usize, width: usize) -> Self {
        if let Err(fault) = check_sides(height, width) {
            return self.misfit(&fault);
        }
        let old_size = (self.height(), self.width());
        self.plan.window.y.crop(top, height);
        self.plan.window.x.crop(left, width);
        if self.fill == [0; 3] { self } else { self.fill_around((top, left), old_size) }
    }

    /// Paints what a crop from `(top, left)` shows beyond an image of `(height, width)`.
    fn fill_around(self, (top, left): (i64, i64), (height, width): (usize, usize)) -> Self {
        let shown = |offset: i64, old: usize, new: usize| {
            let [start, end] =
                [0, old as i64].map(|at| at.saturating_sub(offset).clamp(0, new as i64) as usize);
            start..end
        };
        let inside = Rect { x: shown(left, width, self.width()), y: shown(top, height, self.height()) };
        if inside == Rect::whole(self.height(), self.width()) {
            return self;
        }
        let colour = self.fill;
        self.with_effect(Effect::FillAround { inside, colour })
    }

    /// Keeps the middle. An image that is too small gets a border.
    #[must_use]
    #[doc(alias = "CenterCrop")]
    pub fn center_crop(self, size: impl Into<Size>) -> Self {
        let Size { height, width, .. } = size.into();
        let (top, left) = (centring_offset(self.height(), height), centring_offset(self.width(), width));
        self.crop(top, left, height, width)
    }

    /// Adds a border, in the [fill](Self::with_fill).
    #[must_use]
    #[inline]
    pub fn pad(self, padding: impl Into<Padding>) -> Self {
        let Padding { left, top, right, bottom } = padding.into();
        let height = self.height().saturating_add(top).saturating_add(bottom);
        let width = self.width().saturating_add(left).saturating_add(right);
        // A border too wide for an `i64` makes a side that `crop` refuses.
        self.crop((top as i64).wrapping_neg(), (left as i64).wrapping_neg(), height, width)
    }

    /// Pads each side that is shorter than `size`, at both its ends, by what it lacks.
    ///
    /// `RandomCrop(size, pad_if_needed=True)` is `pad_if_needed(size).random_crop(size, 0, ctx)`, which puts a small
    /// picture anywhere in the crop.
    #[must_use]
    pub fn pad_if_needed(self, size: impl Into<Size>) -> Self {
        let Size { height, width, .. } = size.into();
        let lacking = (width.saturating_sub(self.width()), height.saturating_sub(self.height()));
        self.pad(lacking)
    }

    /// Adds a border that repeats or mirrors the image.
    ///
    /// `RandomCrop(32, 4, padding_mode="reflect")` is `pad_with(4, PadMode::Reflect).random_crop(32, 0, ctx)`.
    /// Only what the crop keeps is computed.
    #[must_use]
    #[doc(alias = "padding_mode")]
    pub fn pad_with(mut self, padding: impl Into<Padding>, mode: PadMode) -> Self {
        let Padding { left, top, right, bottom } = padding.into();
        let x = PaddedAxis { before: left, inside: self.width(), after: right, mode };
        let y = PaddedAxis { before: top, inside: self.height(), after: bottom, mode };
        if let Err(fault) = check_sides(y.len(), x.len()) {
            return self.misfit(&fault);
        }
        if (y.len(), x.len()) != (self.height(), self.width()) {
            self.plan.push(Operation::Pad(Pad { x, y }));
        }
        self
    }

    /// Swaps left and right.
    #[must_use]
    #[inline]
    #[doc(alias("hflip", "horizontal_flip"))]
    pub fn flip(mut self) -> Self {
        self.plan.window.x.flip();
        self
    }

    /// Swaps top and bottom.
    #[must_use]
    #[inline]
    #[doc(alias = "vflip")]
    pub fn vertical_flip(mut self) -> Self {
        self.plan.window.y.flip();
        self
    }

    /// Turns the image as its file's EXIF orientation says, once. Call it before other transforms.
    ///
    /// Without this call the orientation is ignored, as torchvision's `ImageFolder` ignores it.
    #[must_use]
    pub fn upright(mut self) -> Self {
        if self.orientation.is_none() {
            self.plan.turn(*self.orientation.insert(self.source.exif_orientation()));
        }
        self
    }
}

/// Where torchvision starts a centred crop: a border rounds down, and an offset rounds ties to even.
fn centring_offset(side: usize, crop: usize) -> i64 {
    match side.checked_sub(crop) {
        Some(spare) => libm::rint(spare as f64 / 2.0) as i64,
        None => -(((crop - side) / 2) as i64),
    }
}

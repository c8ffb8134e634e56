//! The transforms whose parameters are given.

use super::{Image, Padding, Size};
use crate::geometry::{Step, check_sides};

impl Image {
    /// Resizes with an antialiased bilinear filter: to exactly `(height, width)` or, given one
    /// number, so that the shorter side has that length.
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
            return self.fail(&fault);
        }
        if (height, width) != (self.height(), self.width()) {
            self.plan.push(Step::Resize { height, width });
        }
        self
    }

    /// Keeps a rectangle. What of it lies outside the image is black.
    #[must_use]
    #[inline]
    pub fn crop(mut self, top: i64, left: i64, height: usize, width: usize) -> Self {
        if let Err(fault) = check_sides(height, width) {
            return self.fail(&fault);
        }
        self.plan.window.y.crop(top, height);
        self.plan.window.x.crop(left, width);
        self
    }

    /// Keeps the middle. An image that is too small gets a black border.
    #[must_use]
    pub fn center_crop(self, size: impl Into<Size>) -> Self {
        let Size { height, width, .. } = size.into();
        let (top, left) = (centring_offset(self.height(), height), centring_offset(self.width(), width));
        self.crop(top, left, height, width)
    }

    /// Adds a black border.
    #[must_use]
    #[inline]
    pub fn pad(self, padding: impl Into<Padding>) -> Self {
        let Padding { left, top, right, bottom } = padding.into();
        let height = self.height().saturating_add(top).saturating_add(bottom);
        let width = self.width().saturating_add(left).saturating_add(right);
        // A border too wide for an `i64` makes a side that `crop` refuses.
        self.crop((top as i64).wrapping_neg(), (left as i64).wrapping_neg(), height, width)
    }

    /// Swaps left and right.
    #[must_use]
    #[inline]
    pub fn flip(mut self) -> Self {
        self.plan.window.x.flip();
        self
    }

    /// Turns the image as its file's EXIF orientation says, once. Call it before other transforms.
    ///
    /// Without this call the orientation is ignored, as torchvision's `ImageFolder` ignores it.
    #[must_use]
    pub fn upright(mut self) -> Self {
        if std::mem::replace(&mut self.is_upright, true) {
            return self;
        }
        let orientation = self.source.exif_orientation();
        if matches!(orientation, 5..=8) {
            self.plan.push(Step::Transpose);
        }
        if matches!(orientation, 2 | 3 | 6 | 7) {
            self.plan.window.x.flip();
        }
        if matches!(orientation, 3 | 4 | 7 | 8) {
            self.plan.window.y.flip();
        }
        self
    }

    /// Notes that a transform cannot work. The image keeps its size, so later ones need not care.
    #[cold]
    pub(super) fn fail(mut self, fault: &str) -> Self {
        self.fault.get_or_insert_with(|| fault.into());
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

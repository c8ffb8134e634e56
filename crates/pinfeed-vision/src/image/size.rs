//! The arguments of transforms, in the forms that torchvision takes.

/// A size in pixels: one number, or `(height, width)`.
///
/// One number is a square, except in [`Image::resize`](crate::Image::resize), where it is the shorter side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) is_one_number: bool,
}

impl From<usize> for Size {
    #[inline]
    fn from(side: usize) -> Self {
        Self { height: side, width: side, is_one_number: true }
    }
}

impl From<(usize, usize)> for Size {
    #[inline]
    fn from((height, width): (usize, usize)) -> Self {
        Self { height, width, is_one_number: false }
    }
}

/// A border in pixels: one number for all sides, `(left and right, top and bottom)`, or
/// `(left, top, right, bottom)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Padding {
    pub(super) left: usize,
    pub(super) top: usize,
    pub(super) right: usize,
    pub(super) bottom: usize,
}

impl From<usize> for Padding {
    #[inline]
    fn from(all: usize) -> Self {
        (all, all).into()
    }
}

impl From<(usize, usize)> for Padding {
    #[inline]
    fn from((left, top): (usize, usize)) -> Self {
        (left, top, left, top).into()
    }
}

impl From<(usize, usize, usize, usize)> for Padding {
    #[inline]
    fn from((left, top, right, bottom): (usize, usize, usize, usize)) -> Self {
        Self { left, top, right, bottom }
    }
}

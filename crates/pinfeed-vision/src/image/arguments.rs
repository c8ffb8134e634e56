//! The arguments of transforms, in the forms that torchvision takes.

use std::ops::RangeInclusive;

use pinfeed_core::Rng;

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

/// The values that a parameter is drawn from: a range such as `0.6..=1.4`, or one number.
///
/// One number is the most that the value may differ, either way, from the one that changes nothing:
/// `0.4` as a brightness is `0.6..=1.4`, and `15.0` as an angle is `-15.0..=15.0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    low: f64,
    high: f64,
    is_one_number: bool,
}

impl From<f64> for Spread {
    fn from(most: f64) -> Self {
        Self { low: -most, high: most, is_one_number: true }
    }
}

impl From<RangeInclusive<f64>> for Spread {
    fn from(range: RangeInclusive<f64>) -> Self {
        Self { low: *range.start(), high: *range.end(), is_one_number: false }
    }
}

impl Spread {
    /// As a factor, for which 1 changes nothing and 0 is the least.
    pub(super) fn of_factor(self) -> Self {
        // A negative number stays as it is, for `draw` to refuse.
        if self.is_one_number && self.high >= 0.0 {
            ((1.0 + self.low).max(0.0)..=1.0 + self.high).into()
        } else {
            self
        }
    }

    /// Draws the parameter `name`, or says why not. Both ends must be finite and `allowed`.
    pub(super) fn draw(self, name: &str, allowed: Allowed, rng: &mut Rng) -> Result<f64, String> {
        if self.is_one_number {
            Allowed::NotNegative.check(name, self.high)?;
        }
        if allowed.check(name, self.low)? > allowed.check(name, self.high)? {
            return Err(format!("{name} needs a rising range, not {} to {}", self.low, self.high));
        }
        Ok(rng.uniform(self.low..self.high))
    }
}

/// The finite values that a parameter may take.
#[derive(Clone, Copy)]
pub(super) enum Allowed {
    Any,
    Positive,
    NotNegative,
    Between(f64, f64),
}

impl Allowed {
    pub const SHARE: Self = Self::Between(0.0, 1.0);

    pub fn check(self, name: &str, value: f64) -> Result<f64, String> {
        let needed = match self {
            _ if !value.is_finite() => "a finite number".into(),
            Self::Positive if value <= 0.0 => "above 0".into(),
            Self::NotNegative if value < 0.0 => "0 or more".into(),
            Self::Between(low, high) if !(low..=high).contains(&value) => format!("from {low} to {high}"),
            _ => return Ok(value),
        };
        Err(format!("{name} must be {needed}, not {value}"))
    }
}

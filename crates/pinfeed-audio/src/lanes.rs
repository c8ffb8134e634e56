//! Eight numbers that are computed alike.
//!
//! The compiler makes one vector of them, or two. Every lane sees the same additions and multiplications in the
//! same order, and Rust fuses none, so the bits are the same on every instruction set.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Lanes(pub [f32; LANES]);

macro_rules! by_lane {
    ($($name:ident $method:ident),+) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }
    )+};
}

by_lane!(Add add, Sub sub, Mul mul);

impl Mul<f32> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Self([factor; LANES])
    }
}

impl Lanes {
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

//! Copying values into another type, each to the nearest that it has. Ties go to the even one.

use std::cmp::Ordering;

use half::{bf16, f16};

use super::exact::{Cast, Exact, Flag, Number, with_type};
use crate::{BoxError, DType};

impl Cast {
    /// Checks that [`round`](Self::round) will succeed.
    #[inline]
    pub fn check_range(self, stored: &[u8]) -> Result<(), BoxError> {
        self.try_in_runs(stored, Self::round)
    }

    /// As [`apply`](Self::apply), and only a value past the new type's range is an error.
    pub fn round(self, stored: &[u8], out: &mut [u8]) -> Result<(), BoxError> {
        let Self { from, to } = self;
        let rounded = with_type!(from, From => with_type!(to, To => round::<From, To>(stored, out)));
        rounded.map_err(|value| format!("the {from} value {value} is outside the range of {to}").into())
    }
}

trait Nearest: Exact {
    #[inline(always)]
    fn nearest(number: Number) -> Option<Self> {
        Self::exactly(match number {
            Number::Real(value) => Number::Real(value.round_ties_even()),
            whole => whole,
        })
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(impl Nearest for $ty {})*};
}

macro_rules! floats {
    ($($ty:ty: $round:expr),*) => {$(
        impl Nearest for $ty {
            #[inline(always)]
            fn nearest(number: Number) -> Option<Self> {
                let rounded: Self = $round(number);
                (!rounded.is_infinite() || to_f64(number).is_infinite()).then_some(rounded)
            }
        }
    )*};
}

integers!(Flag, u8, i8, u16, i16, u32, i32, u64, i64);
floats!(
    f16: |number| f16::from_f32(to_odd_f32(number)),
    bf16: |number| bf16::from_f32(to_odd_f32(number)),
    f32: to_f32,
    f64: to_f64
);

#[inline(always)]
fn to_f64(number: Number) -> f64 {
    match number {
        Number::Whole(value) => value as f64,
        Number::Real(value) => value,
    }
}

#[inline(always)]
fn to_f32(number: Number) -> f32 {
    match number {
        Number::Whole(value) => i64::try_from(value).map_or_else(|_| value as f32, |value| value as f32),
        Number::Real(value) => value as f32,
    }
}

/// The number, or of the two f32s around it the one whose last bit is set, which is never a tie for a narrower type.
// `from_f64` of the `half` crate rounds twice, and in a way that depends on the processor.
#[inline(always)]
fn to_odd_f32(number: Number) -> f32 {
    let near = to_f32(number);
    let side = match number {
        Number::Whole(value) => Some(value.cmp(&(near as i128))),
        Number::Real(value) => value.partial_cmp(&near.into()),
    };
    match side {
        Some(Ordering::Greater) if near.to_bits() & 1 == 0 => near.next_up(),
        Some(Ordering::Less) if near.to_bits() & 1 == 0 => near.next_down(),
        _ => near,
    }
}

/// The error is the first value that is out of range.
fn round<From: Exact, To: Nearest>(stored: &[u8], out: &mut [u8]) -> Result<(), Number> {
    for (from, to) in stored.chunks_exact(size_of::<From>()).zip(out.chunks_exact_mut(size_of::<To>())) {
        let number = bytemuck::pod_read_unaligned::<From>(from).number();
        to.copy_from_slice(bytemuck::bytes_of(&To::nearest(number).ok_or(number)?));
    }
    Ok(())
}

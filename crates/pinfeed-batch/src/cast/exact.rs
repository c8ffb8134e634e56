//! Copying values into another type, exactly or not at all.

use std::fmt;

use bytemuck::Pod;
use half::{bf16, f16};
use pinfeed_simd::InstructionSet;

use crate::DType;

/// Any element's value, without loss.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Whole(i128),
    Real(f64),
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}

impl Number {
    #[inline(always)]
    fn whole(self) -> Option<i128> {
        match self {
            Self::Whole(value) => Some(value),
            // The cast saturates, at a value that no element type holds.
            Self::Real(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }

    #[inline(always)]
    fn real(self) -> Option<f64> {
        match self {
            // A short cut that the compiler always takes for small types, and can then vectorise.
            Self::Whole(value) if i32::try_from(value).is_ok() => Some(f64::from(value as i32)),
            Self::Whole(value) => (value as f64 as i128 == value).then_some(value as f64),
            Self::Real(value) => Some(value),
        }
    }
}

pub(super) trait Exact: Pod {
    fn number(self) -> Number;
    fn exactly(number: Number) -> Option<Self>;
}

/// A `bool` as files hold it: any byte but 0 is true, as it is to NumPy.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Flag(u8);

impl Exact for Flag {
    fn number(self) -> Number {
        Number::Whole((self.0 != 0).into())
    }

    fn exactly(number: Number) -> Option<Self> {
        u8::exactly(number).filter(|&byte| byte <= 1).map(Self)
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Exact for $ty {
            #[inline(always)]
            fn number(self) -> Number {
                Number::Whole(self.into())
            }

            #[inline(always)]
            fn exactly(number: Number) -> Option<Self> {
                number.whole()?.try_into().ok()
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty: $round:expr),*) => {$(
        impl Exact for $ty {
            #[inline(always)]
            fn number(self) -> Number {
                Number::Real(self.into())
            }

            #[inline(always)]
            fn exactly(number: Number) -> Option<Self> {
                let value = number.real()?;
                let rounded = $round(value);
                (f64::from(rounded) == value || value.is_nan()).then_some(rounded)
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);
floats!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |value| value as f32, f64: std::convert::identity);

/// Evaluates `$body` with `$T` as the type that stores `$dtype`.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T, $body; Bool Flag, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32,
            U64 u64, I64 i64, F16 f16, BF16 bf16, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident, $body:expr; $($variant:ident $ty:ty),*) => {
        match $dtype {
            $(DType::$variant => {
                type $T = $ty;
                $body
            })*
        }
    };
}

pub(super) use with_type;

/// A stored type, and the type in which its values are delivered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cast {
    /// The stored type.
    pub from: DType,
    /// The delivered type.
    pub to: DType,
}

impl Cast {
    /// Whether the stored bytes are the delivered ones.
    #[inline]
    pub fn is_copy(self) -> bool {
        self.from == self.to && self.to != DType::Bool
    }

    /// Whether every value of the stored type fits.
    #[inline]
    pub fn always_fits(self) -> bool {
        use DType::*;
        let wider = self.to.size() > self.from.size();
        match (self.from, self.to) {
            (from, to) if from == to => true,
            (Bool, _) => true,
            (U8 | U16 | U32, _) | (_, F16 | BF16 | F32 | F64) => wider,
            (I8 | I16 | I32, I16 | I32 | I64) => wider,
            _ => false,
        }
    }

    /// Checks that [`apply`](Self::apply) will succeed.
    #[inline]
    pub fn check(self, stored: &[u8]) -> Result<(), Inexact> {
        self.try_in_runs(stored, Self::convert)
    }

    /// Whether the delivered type is a float that lacks some stored values, so that they may need rounding.
    pub fn may_round(self) -> bool {
        matches!(self.to, DType::F16 | DType::BF16 | DType::F32 | DType::F64) && !self.always_fits()
    }

    /// Tries `convert` on the values, and keeps nothing of its result.
    #[inline]
    pub(super) fn try_in_runs<E>(
        self,
        stored: &[u8],
        convert: impl Fn(Self, &[u8], &mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        const RUN: usize = 64;
        if self.always_fits() {
            return Ok(());
        }
        let mut discarded = [0; RUN * size_of::<u64>()];
        stored.chunks(RUN * self.from.size()).try_for_each(|run| convert(self, run, &mut discarded))
    }

    /// Writes the `stored` values into `out`. Neither needs to be aligned.
    #[inline]
    pub fn apply(self, stored: &[u8], out: &mut [u8]) -> Result<(), Inexact> {
        if self.is_copy() {
            out.copy_from_slice(stored);
            return Ok(());
        }
        self.convert(stored, out)
    }

    fn convert(self, stored: &[u8], out: &mut [u8]) -> Result<(), Inexact> {
        let converted = match self.to {
            // Wider registers are for tokens: widening them is all the work that they need.
            DType::I64 => with_type!(self.from, From => widen::<From>(InstructionSet::best(), stored, out)),
            to => with_type!(self.from, From => with_type!(to, To => convert::<From, To>(stored, out))),
        };
        converted.map_err(|value| Inexact { cast: self, value: value.to_string() })
    }
}

/// A value that a cast would change.
#[derive(Debug)]
pub struct Inexact {
    cast: Cast,
    pub(crate) value: String,
}

impl fmt::Display for Inexact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} value {} does not fit in {} exactly", self.cast.from, self.value, self.cast.to)?;
        if self.cast.may_round() {
            f.write_str("; `cast_rounded`, or in Python `rounded=True`, takes the nearest that does")
        } else {
            Ok(())
        }
    }
}

impl std::error::Error for Inexact {}

#[inline]
fn widen<From: Exact>(set: InstructionSet, stored: &[u8], out: &mut [u8]) -> Result<(), Number> {
    set.run(
        #[inline(always)]
        || convert::<From, i64>(stored, out),
    )
}

/// The error is the first value that does not fit.
#[inline(always)]
fn convert<From: Exact, To: Exact>(stored: &[u8], out: &mut [u8]) -> Result<(), Number> {
    for (from, to) in stored.chunks_exact(size_of::<From>()).zip(out.chunks_exact_mut(size_of::<To>())) {
        let number = bytemuck::pod_read_unaligned::<From>(from).number();
        to.copy_from_slice(bytemuck::bytes_of(&To::exactly(number).ok_or(number)?));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_widens_alike() {
        let mut rng = Rng::new(1);
        for (set, count) in
            InstructionSet::available().into_iter().flat_map(|set| (0..150).map(move |n| (set, n)))
        {
            let tokens: Vec<u16> = (0..count).map(|_| rng.next_u64() as u16).collect();
            let mut widened = vec![-1_i64; count];
            assert!(
                widen::<u16>(set, bytemuck::cast_slice(&tokens), bytemuck::cast_slice_mut(&mut widened))
                    .is_ok()
            );
            assert!(widened.into_iter().eq(tokens.into_iter().map(i64::from)), "{set}, {count} tokens");
        }
    }

    #[test]
    fn a_cast_goes_unchecked_only_if_every_value_fits() {
        let mut rng = Rng::new(1);
        let stored: Vec<u8> = (0..4096).map(|_| rng.next_u64() as u8).collect();
        for cast in DType::ALL.into_iter().flat_map(|from| DType::ALL.map(|to| Cast { from, to })) {
            let fits = cast.convert(&stored, &mut vec![0; stored.len() * 8]).is_ok();
            assert_eq!(cast.always_fits(), fits, "{cast:?}");
        }
    }
}

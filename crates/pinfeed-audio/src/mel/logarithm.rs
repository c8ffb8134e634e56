//! The last step of the features.

use std::f32::consts::{LN_2, LOG10_E};

/// The logarithm that is taken of each filter's sum `x`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum MelLog {
    /// `x` itself, as torchaudio's `MelSpectrogram` gives it.
    None,
    /// `ln(max(x, floor))`.
    Natural {
        /// Above 0.
        floor: f32,
    },
    /// `ln(x + offset)`.
    NaturalPlus {
        /// Above 0.
        offset: f32,
    },
    /// `10 log10(max(x, 1e-10))`, or 20 times for magnitudes, as torchaudio's `AmplitudeToDB`.
    Decibels {
        /// Its `top_db`: no value is further than this below the sample's largest.
        range: Option<f32>,
    },
    /// `(log10(max(x, 1e-10)) + 4) / 4`, with no value more than 2 below the sample's largest.
    Whisper,
}

impl MelLog {
    pub(super) fn check(self) -> Result<(), String> {
        match self {
            Self::Natural { floor: number }
            | Self::NaturalPlus { offset: number }
            | Self::Decibels { range: Some(number) }
                if !(number.is_normal() && number > 0.0) =>
            {
                Err(format!("`log` needs a finite number above 0, and is {self:?}"))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32], is_magnitude: bool) {
        let (offset, floor, factor, shift, range) = match self {
            Self::None => return,
            Self::Natural { floor } => (0.0, floor, 1.0, 0.0, None),
            Self::NaturalPlus { offset } => (offset, offset, 1.0, 0.0, None),
            Self::Decibels { range } => {
                (0.0, 1e-10, LOG10_E * if is_magnitude { 20.0 } else { 10.0 }, 0.0, range)
            }
            Self::Whisper => (0.0, 1e-10, LOG10_E / 4.0, 1.0, Some(2.0)),
        };
        // No sum is negative, so their bits are in their order, and integers have a quicker maximum.
        let mut largest = 0;
        for value in values.iter_mut() {
            let sum = at_least(*value + offset, floor);
            largest = largest.max(sum.to_bits());
            *value = ln(sum) * factor + shift;
        }
        if let Some(range) = range {
            let lowest = ln(f32::from_bits(largest)) * factor + shift - range;
            values.iter_mut().for_each(|value| *value = at_least(*value, lowest));
        }
    }
}

/// Unlike `max`, this keeps a NaN.
#[inline(always)]
fn at_least(value: f32, floor: f32) -> f32 {
    if value < floor { floor } else { value }
}

/// Of a number that is not below the smallest normal one. The system's differs by machine, and takes no vectors.
#[inline(always)]
fn ln(number: f32) -> f32 {
    // It is 2^exponent * mantissa, with the mantissa between the roots of a half and of two.
    let exponent =
        (number.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits(number.to_bits().wrapping_sub((exponent << 23) as u32));
    // The series of 2 atanh(ratio).
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series =
        2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    if number < f32::INFINITY { exponent as f32 * LN_2 + ratio * series } else { number }
}

#[cfg(test)]
mod tests {
    use super::ln;

    #[test]
    fn the_logarithm_is_within_a_few_roundings() {
        for bits in (f32::MIN_POSITIVE.to_bits()..f32::MAX.to_bits()).step_by(100_003) {
            let (ours, exact) = (ln(f32::from_bits(bits)), libm::log(f32::from_bits(bits).into()));
            assert!((f64::from(ours) - exact).abs() <= 3e-7 * exact.abs().max(0.1), "{ours} {exact}");
        }
        assert!(ln(f32::NAN).is_nan() && ln(f32::INFINITY) == f32::INFINITY);
    }
}

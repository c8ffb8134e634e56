//! The settings of a conversion, and the value that it gives each level.

use crate::{BoxError, DType};

/// How a picture of one or three channels, staged as interleaved u8, becomes a tensor's row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    /// One of u8, f16, bf16 and f32.
    pub(super) output: DType,
    /// 1 or 3.
    pub(super) channels: usize,
    pub(super) channels_last: bool,
    /// Finite. A grey picture has the same value three times, so a kernel may take it for colour.
    pub(super) scale: [f32; 3],
    pub(super) shift: [f32; 3],
}

impl Conversion {
    /// Keeps the values as u8, and puts the channels first.
    #[inline]
    pub fn identity(channels: usize) -> Result<Self, BoxError> {
        Self::affine(DType::U8, channels, [1.0; 3], [0.0; 3])
    }

    /// Maps a value `v` of channel `c` to `v * scale[c] + shift[c]`, rounded to f32 after each step
    /// and then to `output`, and puts the channels first.
    #[inline]
    pub fn affine(
        output: DType,
        channels: usize,
        scale: [f32; 3],
        shift: [f32; 3],
    ) -> Result<Self, BoxError> {
        let is_float = matches!(output, DType::F16 | DType::BF16 | DType::F32);
        if !is_float && (output, scale, shift) != (DType::U8, [1.0; 3], [0.0; 3]) {
            return Err(format!("pictures cannot be normalised to {output}; use f32, f16 or bf16").into());
        }
        if !scale.iter().chain(&shift).all(|value| value.is_finite()) {
            return Err("a normalisation needs finite means and standard deviations other than 0".into());
        }
        let (scale, shift) = match channels {
            1 => ([scale[0]; 3], [shift[0]; 3]),
            3 => (scale, shift),
            _ => return Err(format!("a picture has 1 or 3 channels, not {channels}").into()),
        };
        Ok(Self { output, channels, channels_last: false, scale, shift })
    }

    /// Leaves the channels interleaved, if `channels_last`.
    #[inline]
    pub fn channels_last(self, channels_last: bool) -> Self {
        Self { channels_last, ..self }
    }

    /// The tensor's element type: u8, f16, bf16 or f32.
    #[inline]
    pub fn output(&self) -> DType {
        self.output
    }

    /// 1 or 3.
    #[inline]
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Whether rows are `[height, width, channels]` in memory, and not `[channels, height, width]`.
    #[inline]
    pub fn is_channels_last(&self) -> bool {
        self.channels_last
    }

    /// The scale and the shift of each channel.
    pub fn coefficients(&self) -> [[f32; 3]; 2] {
        [self.scale, self.shift]
    }

    pub(super) fn transposes(&self) -> bool {
        self.channels > 1 && !self.channels_last
    }

    // Not fused: every instruction set can round twice, and not every one can round once.
    #[inline]
    pub(super) fn value(&self, channel: usize, level: u8) -> f32 {
        f32::from(level) * self.scale[channel] + self.shift[channel]
    }
}

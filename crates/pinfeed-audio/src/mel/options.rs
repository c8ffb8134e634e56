//! The parameters of log-mel features.

use super::{MelLog, MelScale};
use crate::limits;

const MAX_FFT_SIZE: usize = 16_384;
const MAX_BINS: usize = 1024;

/// How to compute log-mel features. The defaults are those of torchaudio's `MelSpectrogram`, then a logarithm.
///
/// ```
/// # use pinfeed_audio::{MelLog, MelOptions};
/// let decibels = MelLog::Decibels { range: Some(80.0) };
/// let mel = MelOptions::new(22_050).fft_size(1024).hop(256).bins(80).log(decibels).build()?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct MelOptions {
    pub(super) rate: u32,
    pub(super) fft_size: usize,
    window: Option<usize>,
    hop: Option<usize>,
    pub(super) bins: usize,
    pub(super) frequencies: (f64, f64),
    pub(super) scale: MelScale,
    pub(super) has_equal_areas: bool,
    pub(super) is_magnitude: bool,
    pub(super) is_centered: bool,
    pub(super) drops_last_frame: bool,
    pub(super) log: MelLog,
}

impl MelOptions {
    /// For sounds at `sample_rate`, to which any other is resampled.
    pub fn new(sample_rate: u32) -> Self {
        Self {
            rate: sample_rate,
            fft_size: 400,
            window: None,
            hop: None,
            bins: 128,
            frequencies: (0.0, f64::from(sample_rate / 2)),
            scale: MelScale::Htk,
            has_equal_areas: false,
            is_magnitude: false,
            is_centered: true,
            drops_last_frame: false,
            log: MelLog::Natural { floor: 1e-10 },
        }
    }

    pub(super) fn whisper(bins: usize) -> Self {
        let options = Self::new(16_000).hop(160).bins(bins).scale(MelScale::Slaney).equal_areas(true);
        Self { drops_last_frame: true, ..options.log(MelLog::Whisper) }
    }

    /// The samples in a frame, an even number: 400 by default.
    #[doc(alias = "n_fft")]
    pub fn fft_size(self, fft_size: usize) -> Self {
        Self { fft_size, ..self }
    }

    /// The length of the periodic Hann window in the middle of a frame: the whole frame by default.
    #[doc(alias = "win_length")]
    pub fn window(self, len: usize) -> Self {
        Self { window: Some(len), ..self }
    }

    /// The samples from one frame to the next: half a window by default.
    #[doc(alias = "hop_length")]
    pub fn hop(self, hop: usize) -> Self {
        Self { hop: Some(hop), ..self }
    }

    /// The number of filters: 128 by default.
    #[doc(alias = "n_mels")]
    pub fn bins(self, bins: usize) -> Self {
        Self { bins, ..self }
    }

    /// The hertz that the filters cover: from 0 to half the sample rate by default.
    #[doc(alias = "f_min", alias = "f_max")]
    pub fn frequencies(self, lowest: f64, highest: f64) -> Self {
        Self { frequencies: (lowest, highest), ..self }
    }

    /// How the filters are spaced: [`MelScale::Htk`] by default.
    pub fn scale(self, scale: MelScale) -> Self {
        Self { scale, ..self }
    }

    /// Whether the filters have the same area, as with `norm="slaney"`. By default they have the same height.
    pub fn equal_areas(self, has_equal_areas: bool) -> Self {
        Self { has_equal_areas, ..self }
    }

    /// Whether the filters sum magnitudes, as with `power=1`. By default they sum their squares.
    pub fn magnitudes(self, is_magnitude: bool) -> Self {
        Self { is_magnitude, ..self }
    }

    /// Whether the sound is mirrored by half a frame at each end: `true` by default.
    pub fn center(self, is_centered: bool) -> Self {
        Self { is_centered, ..self }
    }

    /// The logarithm: by default the natural one, of at least 1e-10.
    pub fn log(self, log: MelLog) -> Self {
        Self { log, ..self }
    }

    pub(super) fn window_len(&self) -> usize {
        self.window.unwrap_or(self.fft_size)
    }

    pub(super) fn hop_len(&self) -> usize {
        self.hop.unwrap_or(self.window_len() / 2)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        limits::check_rate(self.rate)?;
        let Self { fft_size, bins, frequencies: (lowest, highest), .. } = *self;
        let (window, hop, nyquist) = (self.window_len(), self.hop_len(), f64::from(self.rate) / 2.0);
        if !(2..=MAX_FFT_SIZE).contains(&fft_size) || fft_size % 2 == 1 {
            Err(format!("`fft_size` must be even and from 2 to {MAX_FFT_SIZE}, and is {fft_size}"))
        } else if !(2..=fft_size).contains(&window) {
            Err(format!("`window` must be from 2 to the `fft_size` of {fft_size}, and is {window}"))
        } else if hop == 0 {
            Err("`hop` must be at least 1".into())
        } else if !(1..=MAX_BINS).contains(&bins) {
            Err(format!("`bins` must be from 1 to {MAX_BINS}, and is {bins}"))
        } else if !(0.0 <= lowest && lowest < highest && highest <= nyquist) {
            Err(format!("`frequencies` must rise within 0 to {nyquist} Hz, and are {lowest} and {highest}"))
        } else {
            self.log.check()
        }
    }
}

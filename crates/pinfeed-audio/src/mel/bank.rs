//! The triangular filters.

/// How frequencies are spaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MelScale {
    /// `2595 log10(1 + f / 700)`: torchaudio's default.
    Htk,
    /// Even up to 1 kHz, and logarithmic above: librosa's default, and Whisper's.
    Slaney,
}

/// Slaney's scale has 15 mels up to 1 kHz, and then 27 for each factor of 6.4.
const KNEE: (f64, f64) = (1000.0, 15.0);

impl MelScale {
    fn mels(self, hertz: f64) -> f64 {
        match self {
            Self::Htk => 2595.0 * libm::log10(1.0 + hertz / 700.0),
            Self::Slaney if hertz < KNEE.0 => hertz / KNEE.0 * KNEE.1,
            Self::Slaney => KNEE.1 + 27.0 * libm::log(hertz / KNEE.0) / libm::log(6.4),
        }
    }

    fn hertz(self, mels: f64) -> f64 {
        match self {
            Self::Htk => 700.0 * (libm::pow(10.0, mels / 2595.0) - 1.0),
            Self::Slaney if mels < KNEE.1 => mels / KNEE.1 * KNEE.0,
            Self::Slaney => KNEE.0 * libm::pow(6.4, (mels - KNEE.1) / 27.0),
        }
    }

    /// The `bins + 2` frequencies at which filters start, peak and end.
    pub(super) fn corners(self, (lowest, highest): (f64, f64), bins: usize) -> Vec<f64> {
        let (low, high) = (self.mels(lowest), self.mels(highest));
        (0..bins + 2)
            .map(|corner| self.hertz(low + (high - low) * corner as f64 / (bins + 1) as f64))
            .collect()
    }
}

/// The weights of the spectrum's lines from `first` on. The others have none.
pub(super) struct Filter {
    pub first: usize,
    pub weights: Vec<f32>,
}

impl Filter {
    /// The spectrum has `lines` lines, `spacing` hertz apart.
    pub fn triangle([start, peak, end]: [f64; 3], height: f64, lines: usize, spacing: f64) -> Self {
        let first = ((start / spacing) as usize + 1).min(lines);
        let under = (first..lines).map(|line| line as f64 * spacing).take_while(|&hertz| hertz < end);
        let share =
            |hertz: f64| ((hertz - start) / (peak - start)).min((end - hertz) / (end - peak)).max(0.0);
        Self { first, weights: under.map(|hertz| (share(hertz) * height) as f32).collect() }
    }
}

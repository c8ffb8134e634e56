//! Sounds, and their log-mel features.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use numpy::PyArrayLikeDyn;
use pinfeed::{DType, Error, MelLog, MelOptions, MelScale, SoundLength};
use pyo3::prelude::*;

use super::base::Lazy;
use crate::arrays::Values;
use crate::error::Result;
use crate::picture::drawing;

/// A sound and the transforms that wait for it. In a batch it is float32 `[N, samples]`, or `[N, samples, channels]`.
///
/// Making one reads only the header, and a loader's workers decode just the span that is needed. A length or a
/// position is an int of samples, or a `datetime.timedelta`.
#[pyclass(frozen, extends = Lazy, module = "pinfeed")]
pub struct Sound(Arc<pinfeed::Sound>);

#[derive(FromPyObject)]
enum Length {
    #[pyo3(annotation = "int")]
    Samples(usize),
    #[pyo3(annotation = "timedelta")]
    Time(Duration),
}

impl From<Length> for SoundLength {
    fn from(length: Length) -> Self {
        match length {
            Length::Samples(samples) => samples.into(),
            Length::Time(time) => time.into(),
        }
    }
}

impl Sound {
    pub fn of(py: Python<'_>, sound: pinfeed::Sound) -> Result<Py<Self>> {
        let sound = Arc::new(sound);
        Lazy { dtype: DType::F32, shape: sound.shape(), row: sound.clone() }.subclass(py, Self(sound))
    }

    fn own(&self) -> pinfeed::Sound {
        (*self.0).clone()
    }
}

#[pymethods]
impl Sound {
    /// A WAV, FLAC, MP3 or Ogg Vorbis file.
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Py<Self>> {
        Self::of(py, py.detach(|| pinfeed::Sound::open(path))?)
    }

    /// The sound in a file's content.
    #[staticmethod]
    fn from_bytes(py: Python<'_>, content: &[u8]) -> Result<Py<Self>> {
        Self::of(py, py.detach(|| pinfeed::Sound::from_bytes(content.to_vec()))?)
    }

    /// Of floats `[samples]` or `[samples, channels]`, with full scale from -1 to 1.
    #[staticmethod]
    fn from_samples(py: Python<'_>, samples: &Bound<'_, PyAny>, sample_rate: u32) -> Result<Py<Self>> {
        let Values { dtype, shape, .. } = Values::of_any(samples)?;
        let (DType::F16 | DType::F32 | DType::F64, 1 | 2) = (dtype, shape.len()) else {
            let cause = format!(
                "samples are floats of shape [samples] or [samples, channels], not {dtype} {shape:?}"
            );
            return Err(Error::argument(cause).into());
        };
        let samples: PyArrayLikeDyn<'_, f32, numpy::AllowTypeChange> = samples.extract()?;
        let (samples, channels) =
            (samples.as_array().iter().copied().collect(), shape.get(1).copied().unwrap_or(1));
        Self::of(py, pinfeed::Sound::from_samples(samples, channels, sample_rate)?)
    }

    /// In hertz, after the transforms so far.
    #[getter]
    fn sample_rate(&self) -> u32 {
        self.0.sample_rate()
    }

    /// After the transforms so far.
    #[getter]
    fn channels(&self) -> usize {
        self.0.channels()
    }

    /// After the transforms so far.
    #[getter]
    fn duration(&self) -> Duration {
        self.0.duration()
    }

    /// "WAV", "FLAC", "MP3", "Ogg Vorbis" or "raw".
    #[getter]
    fn format(&self) -> &'static str {
        self.0.format()
    }

    /// The `length` from `start` on, all of which must exist.
    fn crop(&self, py: Python<'_>, start: Length, length: Length) -> Result<Py<Self>> {
        Self::of(py, self.own().crop(start, length))
    }

    /// The middle. A shorter sound gets silence at its end.
    fn center_crop(&self, py: Python<'_>, length: Length) -> Result<Py<Self>> {
        Self::of(py, self.own().center_crop(length))
    }

    /// From a start that is drawn evenly. A shorter sound gets silence at its end.
    fn random_crop(&self, py: Python<'_>, length: Length) -> Result<Py<Self>> {
        Self::of(py, drawing(py, |ctx| self.own().random_crop(length, ctx))?)
    }

    /// The beginning. A shorter sound gets silence at its end.
    fn pad_or_trim(&self, py: Python<'_>, length: Length) -> Result<Py<Self>> {
        Self::of(py, self.own().pad_or_trim(length))
    }

    /// The beginning. A shorter sound stays as it is.
    fn trim(&self, py: Python<'_>, length: Length) -> Result<Py<Self>> {
        Self::of(py, self.own().trim(length))
    }

    /// Adds silence at both ends.
    fn pad(&self, py: Python<'_>, before: Length, after: Length) -> Result<Py<Self>> {
        Self::of(py, self.own().pad(before, after))
    }

    /// With the filter and the length of torchaudio's `resample`.
    fn resample(&self, py: Python<'_>, sample_rate: u32) -> Result<Py<Self>> {
        Self::of(py, self.own().resample(sample_rate))
    }

    /// The mean of the channels.
    fn mono(&self, py: Python<'_>) -> Result<Py<Self>> {
        Self::of(py, self.own().mono())
    }

    /// One channel, counted from 0.
    fn channel(&self, py: Python<'_>, number: usize) -> Result<Py<Self>> {
        Self::of(py, self.own().channel(number))
    }

    /// Multiplies the samples, and clips none.
    fn gain(&self, py: Python<'_>, factor: f32) -> Result<Py<Self>> {
        Self::of(py, self.own().gain(factor))
    }

    /// In torchaudio's shape, `[channels, samples]`. `Padded` fills up the first axis, so leave this out there.
    fn time_last(&self, py: Python<'_>) -> Result<Py<Self>> {
        Self::of(py, self.own().time_last())
    }

    /// Its features, as float32 `[frames, bins]`, or with `time_last` as Whisper's `[bins, frames]`.
    #[pyo3(signature = (mel, *, time_last = false))]
    fn log_mel(&self, mel: &Mel, time_last: bool) -> Lazy {
        let features = self.own().log_mel(&mel.0);
        let features = if time_last { features.time_last() } else { features };
        Lazy { dtype: DType::F32, shape: features.shape().into(), row: Arc::new(features) }
    }
}

/// How to compute log-mel features, of sounds that are first mixed to mono and resampled to `sample_rate`.
///
/// The arguments and their defaults are those of torchaudio's `MelSpectrogram`. `log` is "natural", of at least `floor`;
/// "natural_plus", of the energy plus `floor`; "decibels", within `top_db` of the greatest; "whisper"; or None.
#[pyclass(frozen, module = "pinfeed")]
pub struct Mel(pinfeed::Mel);

#[pymethods]
impl Mel {
    #[new]
    #[pyo3(signature = (
        sample_rate, *, n_fft = 400, win_length = None, hop_length = None, n_mels = 128, f_min = 0.0, f_max = None,
        mel_scale = "htk", norm = None, power = 2.0, center = true, log = Some("natural"), floor = 1e-10, top_db = None,
    ))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        sample_rate: u32,
        n_fft: usize,
        win_length: Option<usize>,
        hop_length: Option<usize>,
        n_mels: usize,
        f_min: f64,
        f_max: Option<f64>,
        mel_scale: &str,
        norm: Option<&str>,
        power: f64,
        center: bool,
        log: Option<&str>,
        floor: f32,
        top_db: Option<f32>,
    ) -> Result<Self> {
        let logs = [
            (None, MelLog::None),
            (Some("natural"), MelLog::Natural { floor }),
            (Some("natural_plus"), MelLog::NaturalPlus { offset: floor }),
            (Some("decibels"), MelLog::Decibels { range: top_db }),
            (Some("whisper"), MelLog::Whisper),
        ];
        let options = MelOptions::new(sample_rate)
            .fft_size(n_fft)
            .bins(n_mels)
            .frequencies(f_min, f_max.unwrap_or((sample_rate / 2).into()))
            .scale(one_of("mel_scale", mel_scale, [("htk", MelScale::Htk), ("slaney", MelScale::Slaney)])?)
            .equal_areas(one_of("norm", norm, [(None, false), (Some("slaney"), true)])?)
            .magnitudes(one_of("power", power, [(1.0, true), (2.0, false)])?)
            .center(center)
            .log(one_of("log", log, logs)?);
        let options = win_length.into_iter().fold(options, MelOptions::window);
        Ok(Self(hop_length.into_iter().fold(options, MelOptions::hop).build()?))
    }

    /// Whisper's features: 80 bins, or 128 for large-v3. Give it sounds of `pad_or_trim(timedelta(seconds=30))`.
    #[staticmethod]
    #[pyo3(signature = (n_mels = 80))]
    fn whisper(n_mels: usize) -> Result<Self> {
        Ok(Self(pinfeed::Mel::whisper(n_mels)?))
    }
}

/// The meaning of the argument `name`.
fn one_of<K: PartialEq + serde::Serialize, T, const N: usize>(
    name: &str,
    given: K,
    choices: [(K, T); N],
) -> Result<T> {
    let keys = Vec::from_iter(choices.iter().map(|(key, _)| key));
    let cause = format!("`{name}` is one of {}, not {}", serde_json::json!(keys), serde_json::json!(given));
    let chosen = choices.into_iter().find(|(key, _)| *key == given);
    Ok(chosen.ok_or_else(|| Error::argument(cause.replace("null", "None")))?.1)
}

//! Making a sound, and what it knows without decoding.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pinfeed_core::internal::{Mistake, is_passing};
use pinfeed_core::{BoxError, Error, ErrorKind, Result};
use pinfeed_files::{Blob, Bytes, Storage, read_file, url};

use crate::decode::{LONG_BYTES, Recording, Signal};
use crate::resample::Ratio;

/// A sound and its pending transforms. In a batch it is an f32 tensor of shape `[N, samples]`, or
/// `[N, samples, channels]` if it has several channels. Full scale is from -1 to 1.
///
/// Making one reads only the file's header and its end, and a transform only notes what to do. The samples are
/// computed when the sound is written to its batch, from just the span that is needed, and are to the bit
/// those of that span of the whole. Clones share the file.
///
/// A transform that cannot work, such as a crop past the end, makes its sample an error.
///
/// ```
/// # use std::time::Duration;
/// # use pinfeed_audio::Sound;
/// # let ctx = &mut pinfeed_core::Context::new(0);
/// let sound = Sound::from_samples(vec![0.0; 2 * 441_000], 2, 44_100)?;
/// let sound = sound.mono().resample(16_000).random_crop(Duration::from_secs(2), ctx);
/// assert_eq!(sound.shape(), [32_000]);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Sound {
    pub(super) source: Arc<(Recording, Place)>,
    pub(super) stages: Vec<Stage>,
    pub(crate) is_time_last: bool,
    /// Why the first transform that could not work could not.
    pub(super) fault: Option<Arc<TransformError>>,
}

/// A transform, and what it gives.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub operation: Operation,
    pub signal: Signal,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    /// The samples from this one on. There is silence beyond the ends.
    Window(i64),
    Resample(Ratio),
    Mono,
    Channel(usize),
    Gain(f32),
}

pub(super) enum TransformError {
    /// The transform's arguments suit no sound.
    AnySound(String),
    /// They do not suit this one. A fault policy forgives that.
    ThisSound(String),
}

/// What errors name.
pub(crate) enum Place {
    Unnamed,
    File(PathBuf),
    /// A shard, and the name of one of its members.
    Member(PathBuf, String),
}

impl Place {
    #[cold]
    fn error(&self, cause: BoxError) -> Error {
        match self {
            Self::Unnamed => Error::new(ErrorKind::Sample, cause),
            Self::Member(shard, name) if !is_passing(&*cause) => {
                Error::file(shard, format!("the member {name:?}: {cause}"))
            }
            Self::File(path) | Self::Member(path, _) => Error::file(path, cause),
        }
    }
}

/// Whether it is a local file that is better read in parts.
pub(crate) fn is_long(path: &Path) -> bool {
    !url::is_url(path) && path.metadata().is_ok_and(|file| file.len() > LONG_BYTES)
}

/// Not mapped: a loose file that shrinks meanwhile must be an error, and not a signal.
pub(crate) fn open_in_parts(path: &Path, storage: Storage) -> Result<Blob> {
    Ok(Blob::open(path, storage)?.unmapped())
}

impl Sound {
    /// Opens a WAV, FLAC, MP3 or Ogg Vorbis file, known by its content and not its name.
    ///
    /// A file that is cut short is an error here. Damage in its middle is found when that span is computed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, storage) = (path.as_ref(), Storage::default());
        let file =
            if is_long(path) { open_in_parts(path, storage)? } else { read_file(path, storage)?.into() };
        Self::from_file(file, Place::File(url::shown(path)))
    }

    /// The sound in the content of a file, as [`open`](Self::open) reads it.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::from_file(bytes.into().into(), Place::Unnamed)
    }

    /// A sound of raw samples, with their channels side by side.
    pub fn from_samples(samples: Vec<f32>, channels: usize, sample_rate: u32) -> Result<Self> {
        let recording = Recording::of_samples(samples, channels, sample_rate).map_err(Error::argument)?;
        Ok(Self::new(recording, Place::Unnamed))
    }

    pub(crate) fn from_file(file: Blob, place: Place) -> Result<Self> {
        let recording = Recording::open(file).map_err(|cause| place.error(cause))?;
        Ok(Self::new(recording, place))
    }

    fn new(recording: Recording, place: Place) -> Self {
        Self { source: Arc::new((recording, place)), stages: Vec::new(), is_time_last: false, fault: None }
    }

    /// The number of samples in each channel, after the transforms so far.
    pub fn len(&self) -> usize {
        self.signal().len as usize
    }

    /// Whether it has no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How long it lasts, after the transforms so far.
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.signal().len) / self.sample_rate()
    }

    /// In hertz, after the transforms so far.
    pub fn sample_rate(&self) -> u32 {
        self.signal().rate
    }

    /// The number of channels, after the transforms so far.
    pub fn channels(&self) -> usize {
        self.signal().channels
    }

    /// `[samples]` or `[samples, channels]`; after [`time_last`](Self::time_last), `[channels, samples]`.
    pub fn shape(&self) -> Vec<usize> {
        match self.channels() {
            channels if self.is_time_last => vec![channels, self.len()],
            1 => vec![self.len()],
            channels => vec![self.len(), channels],
        }
    }

    /// The file's format: `"WAV"`, `"FLAC"`, `"MP3"` or `"Ogg Vorbis"`; or `"raw"`.
    pub fn format(&self) -> &'static str {
        self.source.0.format()
    }

    pub(super) fn signal(&self) -> Signal {
        self.signal_after(&self.stages)
    }

    pub(super) fn signal_after(&self, stages: &[Stage]) -> Signal {
        stages.last().map_or(self.source.0.signal, |stage| stage.signal)
    }

    pub(super) fn check_transforms(&self) -> Result<(), BoxError> {
        match self.fault.as_deref() {
            Some(TransformError::AnySound(fault)) => Err(Error::argument(Mistake(fault.clone())).into()),
            Some(TransformError::ThisSound(fault)) => Err(self.blame(fault.clone()).into()),
            None => Ok(()),
        }
    }

    /// An error that names the sound's file, if it has one.
    pub(crate) fn blame(&self, cause: impl Into<BoxError>) -> Error {
        self.source.1.error(cause.into())
    }
}

impl fmt::Debug for Sound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sound({} {:?} at {} Hz)", self.format(), self.shape(), self.sample_rate())
    }
}

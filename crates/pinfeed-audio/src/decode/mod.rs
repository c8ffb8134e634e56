//! Reading a file's header, and decoding any span of it to the bits that it has in the whole.
//!
//! symphonia decodes the packets. They are found here, since its readers seek too coarsely for that, pass over
//! damage in silence, and take a file that is cut short for one that has ended.

mod flac;
mod identify;
mod mp3;
mod ogg;
mod packet;
mod reader;
mod seek;
mod wav;

use pinfeed_core::BoxError;
use pinfeed_files::Blob;

use self::identify::Format;
use self::packet::Output;
use self::reader::Reader;
use crate::limits;

type Result<T> = std::result::Result<T, BoxError>;

/// Up to this size, reading all of a file costs about as much as finding a part of it.
pub const LONG_BYTES: u64 = 512 << 10;

/// What a header says.
#[derive(Clone, Copy)]
pub struct Signal {
    pub rate: u32,
    pub channels: usize,
    /// In samples of each channel.
    pub len: u64,
}

impl Signal {
    pub fn check(&self) -> std::result::Result<(), String> {
        limits::check_rate(self.rate)?;
        limits::check_channels(self.channels)?;
        limits::check_duration(self.len, self.rate)
    }
}

/// The samples that a sound starts from.
pub struct Recording {
    pub signal: Signal,
    content: Content,
}

enum Content {
    Samples(Vec<f32>),
    Wav(Blob, wav::Wav),
    Flac(Blob, flac::Flac),
    Mp3(Blob, mp3::Mp3),
    Ogg(Blob, ogg::Ogg),
}

impl Recording {
    /// Reads the header, and as much of the end as shows that the file is whole.
    pub fn open(file: Blob) -> Result<Self> {
        let reader = &mut Reader::new(&file);
        let (format, start) = identify::identify(reader)?;
        let file = file.clone();
        let (signal, content) = match format {
            Format::Wav => wav::open(reader, start).map(|(signal, wav)| (signal, Content::Wav(file, wav))),
            Format::Flac => {
                flac::open(reader, start).map(|(signal, flac)| (signal, Content::Flac(file, flac)))
            }
            Format::Mp3 => mp3::open(reader, start).map(|(signal, mp3)| (signal, Content::Mp3(file, mp3))),
            Format::Ogg => ogg::open(reader, start).map(|(signal, ogg)| (signal, Content::Ogg(file, ogg))),
        }?;
        signal.check()?;
        Ok(Self { signal, content })
    }

    pub fn of_samples(samples: Vec<f32>, channels: usize, rate: u32) -> std::result::Result<Self, String> {
        let signal = Signal { rate, channels, len: (samples.len() / channels.max(1)) as u64 };
        signal.check()?;
        if !samples.len().is_multiple_of(channels) {
            return Err(format!("{} values cannot be shared among {channels} channels", samples.len()));
        }
        Ok(Self { signal, content: Content::Samples(samples) })
    }

    pub fn format(&self) -> &'static str {
        match self.content {
            Content::Samples(_) => "raw",
            Content::Wav(..) => "WAV",
            Content::Flac(..) => "FLAC",
            Content::Mp3(..) => "MP3",
            Content::Ogg(..) => "Ogg Vorbis",
        }
    }

    /// Fills `values` with the samples from `start` on, their channels side by side. All must exist.
    pub fn read(&self, start: u64, values: &mut [f32]) -> Result<()> {
        let channels = self.signal.channels;
        match &self.content {
            Content::Samples(samples) => {
                values.copy_from_slice(&samples[start as usize * channels..][..values.len()]);
                Ok(())
            }
            Content::Wav(file, wav) => wav.read(file, start * channels as u64, values),
            Content::Flac(file, flac) => {
                flac.read(&mut Reader::new(file), Output::new(start, channels, values))
            }
            Content::Mp3(file, mp3) => mp3.read(&mut Reader::new(file), Output::new(start, channels, values)),
            Content::Ogg(file, ogg) => ogg.read(&mut Reader::new(file), Output::new(start, channels, values)),
        }
    }
}

fn cut_short(format: &str, has: u64, declared: u64, unit: &str) -> BoxError {
    format!(
        "the {format} file is cut short: it holds {has} of the {declared} {unit} that its header declares"
    )
    .into()
}

fn cut_in_header(format: &str) -> BoxError {
    format!("the {format} file is cut short: it ends within its header").into()
}

//! A file of any format, or raw samples.

use pinfeed_files::Blob;

use super::error::Result;
use super::identify::{Format, identify};
use super::packet::Output;
use super::reader::Reader;
use super::signal::Signal;
use super::{flac, mp3, ogg, wav};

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
        let (format, start) = identify(reader)?;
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

    pub fn of_samples(samples: Vec<f32>, channels: usize, rate: u32) -> Result<Self, String> {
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

//! MP3, whose frames lean on those before them.

mod frames;
mod header;

use pinfeed_core::BoxError;
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::default::codecs::MpaDecoder;

use self::frames::{Frames, Index, run_at};
use self::header::{Header, Tag};
use super::error::{Result, cut_short, not_read};
use super::packet::{Output, decode, new_decoder};
use super::reader::{LONG_BYTES, Reader, little_endian};
use super::signal::Signal;

/// How far into a file its first frame is looked for.
const MAX_LEADING_BYTES: u64 = 128 << 10;
/// A frame's data may start this far back, in the frames before it.
const RESERVOIR_BYTES: u64 = 511;
/// The transform and the filter bank each reach back by a granule, of 576 samples.
const OVERLAP_SAMPLES: u64 = 2 * 576;

pub struct Mp3 {
    frames: Frames,
    count: u64,
    delay: u64,
    layout: Layout,
}

enum Layout {
    ConstantRate,
    Indexed(Index),
    /// The tag gave the number of frames, so none has been looked for yet.
    Unwalked,
}

pub fn open(reader: &mut Reader<'_>, start: u64) -> Result<(Signal, Mp3)> {
    let end = end_before_tags(reader)?;
    let first_run = |reader: &mut Reader<'_>, byte| Ok(run_at(reader, byte, end)?.map(|run| (byte, run)));
    let Some((byte, header)) = reader.find(start..start + MAX_LEADING_BYTES, 0xff, first_run)? else {
        return Err(match reader.array::<4>(start)? {
            Some(bytes) if Header::parse(bytes).is_some() => {
                "the MP3 file is cut short or damaged, in its first frames".into()
            }
            Some([0xff, kind, ..]) if kind >= 0xe0 => {
                not_read("MPEG audio of layer I or II, or in free format")
            }
            _ => "the file is not WAV, FLAC, MP3 or Ogg".into(),
        });
    };
    let tag = Tag::parse(reader.at(byte, header.bytes as usize)?, &header);
    let mut frames = Frames { bytes: byte + tag.map_or(0, |_| header.bytes)..end, first: header };
    // The tag's own frame may have another bit rate.
    frames.first = frames.next(reader, frames.bytes.start)?.map_or(header, |(_, first)| first);
    let (tag, has) = (tag.unwrap_or_default(), end.saturating_sub(byte));

    // A short file is walked, which guesses nothing.
    let is_long = has > LONG_BYTES;
    let constant_count = if is_long { frames.count_if_constant(reader)? } else { None };
    let (count, layout) = match (constant_count, tag.frames) {
        (Some(count), _) => (count, Layout::ConstantRate),
        (None, Some(count)) if is_long && tag.bytes == Some(has) => (count, Layout::Unwalked),
        (None, _) => frames.index(reader).map(|index| (index.count, Layout::Indexed(index)))?,
    };
    match (tag.frames, tag.bytes) {
        // Some encoders count the tag's own frame.
        (Some(declared), bytes) if count + u64::from(bytes.is_none_or(|bytes| bytes <= has)) < declared => {
            return Err(cut_short("MP3", count, declared, "frames"));
        }
        (None, Some(declared)) if reader.len() < declared => {
            return Err(cut_short("MP3", has, declared, "bytes"));
        }
        _ => {}
    }
    // In files that were joined, the tag knows only the end of the first.
    let padding = if tag.frames == Some(count) { tag.padding } else { 0 };
    let len = (count * header.samples()).saturating_sub(tag.delay + padding);
    let signal = Signal { rate: header.rate, channels: header.channels, len };
    Ok((signal, Mp3 { frames, count, delay: tag.delay, layout }))
}

/// The file's length, less an ID3v1 tag and an APE tag.
fn end_before_tags(reader: &mut Reader<'_>) -> Result<u64> {
    let mut end = reader.len();
    let tail = reader.at(end.saturating_sub(160), 160)?;
    let has_id3 = tail.last_chunk::<128>().is_some_and(|tag| tag.starts_with(b"TAG"));
    let id3_bytes = if has_id3 { 128 } else { 0 };
    end -= id3_bytes as u64;
    if let Some(footer) =
        tail[..tail.len() - id3_bytes].last_chunk::<32>().filter(|at| at.starts_with(b"APETAGEX"))
    {
        end = end.saturating_sub(little_endian(&footer[12..16]) + if footer[23] >= 128 { 32 } else { 0 });
    }
    Ok(end)
}

impl Mp3 {
    pub fn read(&self, reader: &mut Reader<'_>, output: Output<'_>) -> Result<()> {
        let (mut output, samples) = (output.after(self.delay), self.frames.first.samples());
        let first_needed = output.missing().start.saturating_sub(OVERLAP_SAMPLES) / samples;
        let (mut number, mut position) = self.reservoir_start(reader, first_needed)?;
        let mut decoder = new_decoder(MpaDecoder::try_new, CODEC_ID_MP3, &[])?;
        while !output.is_full() {
            let (byte, header) = match self.frames.next(reader, position)? {
                Some(frame) => frame,
                // The tag has counted its own frame.
                None if matches!(self.layout, Layout::Unwalked) && number + 1 == self.count => {
                    output.fill_with_silence();
                    break;
                }
                None => return Err(damaged(position)),
            };
            if matches!(self.layout, Layout::ConstantRate) && byte != position {
                return Err(damaged(position));
            }
            match decode(&mut decoder, reader.at(byte, header.bytes as usize)?) {
                // It only fills the reservoir, and may lack its own data.
                _ if number < first_needed => {}
                Ok(packet) => output.take((number * samples) as i64, &packet)?,
                Err(_) => return Err(damaged(byte)),
            }
            (number, position) = (number + 1, byte + header.bytes);
        }
        Ok(())
    }

    /// The number and position of the last frame from which decoding fills the reservoir for the frame `needed`.
    fn reservoir_start(&self, reader: &mut Reader<'_>, needed: u64) -> Result<(u64, u64)> {
        let mut reach = 8;
        loop {
            let (first, mut position) = self.mark_before(reader, needed.saturating_sub(reach))?;
            let mut earlier = Vec::new();
            for number in first..needed {
                let (byte, header) = self.frames.next(reader, position)?.ok_or_else(|| damaged(position))?;
                earlier.push((number, byte, header.payload_bytes()));
                position = byte + header.bytes;
            }
            let mut held = 0;
            for &(number, byte, payload) in earlier.iter().rev() {
                held += payload;
                if held >= RESERVOIR_BYTES {
                    return Ok((number, byte));
                }
            }
            if first == 0 {
                return Ok((0, self.frames.bytes.start));
            }
            reach *= 4;
        }
    }

    fn mark_before(&self, reader: &mut Reader<'_>, number: u64) -> Result<(u64, u64)> {
        match &self.layout {
            _ if number == 0 => Ok((0, self.frames.bytes.start)),
            Layout::ConstantRate => match self.frames.by_arithmetic(reader, number)? {
                Some(byte) => Ok((number, byte)),
                None => Err(damaged(self.frames.bytes.start + self.frames.first.bytes_of(number))),
            },
            Layout::Indexed(index) => Ok(index.mark_before(number)),
            Layout::Unwalked => match self.frames.index(reader)? {
                // One less where the tag has counted its own frame.
                index if index.count + 1 >= self.count && number < index.count => {
                    Ok(index.mark_before(number))
                }
                Index { count, .. } => {
                    Err(format!("the MP3 file is damaged: {count} of its {} frames are left", self.count)
                        .into())
                }
            },
        }
    }
}

fn damaged(byte: u64) -> BoxError {
    format!("the MP3 file is damaged at byte {byte}").into()
}

//! FLAC, whose frames decode each by itself and say which samples they hold.

mod frame;

use pinfeed_core::BoxError;
use symphonia::core::codecs::audio::well_known::CODEC_ID_FLAC;
use symphonia::default::codecs::FlacDecoder;

use self::frame::{Frame, Framing, MAX_TRIES, intact_lengths, is_intact};
use super::error::{Result, cut_in_header, cut_short, not_read};
use super::packet::{Output, decode, new_decoder};
use super::reader::{Reader, big_endian};
use super::seek::{Mark, seek};
use super::signal::Signal;

pub struct Flac {
    stream_info: [u8; 34],
    framing: Framing,
    /// The first and the last, unless the sound is empty.
    frames: Option<(Frame, Frame)>,
}

pub fn open(reader: &mut Reader<'_>, start: u64) -> Result<(Signal, Flac)> {
    let stream_info = reader.array::<34>(start + 8)?.ok_or_else(|| cut_in_header("FLAC"))?;
    let fields = big_endian(&stream_info[10..18]);
    let signal = Signal {
        rate: (fields >> 44) as u32,
        channels: (fields >> 41 & 7) as usize + 1,
        len: fields % (1 << 36),
    };
    signal.check()?;
    let (bits, block_len) = ((fields >> 36 & 31) as u32 + 1, big_endian(&stream_info[2..4]));
    let uncompressed = block_len * signal.channels as u64 * u64::from(bits).div_ceil(8);
    let max_frame_bytes = big_endian(&stream_info[7..10]).max(2 * uncompressed + 1024);
    let framing = Framing { signal, bits, block_len, max_frame_bytes };
    let mut flac = Flac { stream_info, framing, frames: None };

    let (mut position, mut is_last) = (start + 4, false);
    while !is_last {
        let block = reader.array::<4>(position)?.ok_or_else(|| cut_in_header("FLAC"))?;
        (position, is_last) = (position + 4 + big_endian(&block[1..]), block[0] >= 128);
    }
    let Some(first) = framing.frame_at(reader, position)? else {
        return match reader.len().checked_sub(position) {
            None => Err(cut_in_header("FLAC")),
            Some(0) if signal.len == 0 => Ok((signal, flac)),
            Some(0..16) => Err(cut_short("FLAC", 0, signal.len, "samples")),
            Some(_) => Err(damaged(0)),
        };
    };
    let (last, is_followed) = flac.last_whole_frame(reader, position)?;
    let has = last.map_or(0, |last| last.end_sample.saturating_sub(first.first_sample));
    if has < signal.len {
        return Err(cut_short("FLAC", has, signal.len, "samples"));
    }
    // An encoder that writes to a pipe leaves the length at 0.
    if signal.len == 0 && is_followed {
        return Err(format!("the FLAC file is cut short, within the frame after sample {has}").into());
    }
    flac.frames = last.map(|last| (first, last));
    Ok((Signal { len: if signal.len == 0 { has } else { signal.len }, ..signal }, flac))
}

impl Flac {
    /// With whether the start of another follows it.
    fn last_whole_frame(&self, reader: &mut Reader<'_>, frames_start: u64) -> Result<(Option<Frame>, bool)> {
        let (mut end, mut broken) = (reader.len(), Vec::new());
        while broken.len() < MAX_TRIES {
            let parse = |reader: &mut Reader<'_>, byte| self.framing.frame_at(reader, byte);
            let Some(frame) = reader.find_last(frames_start..end, 0xff, parse)? else { break };
            if self.starts_with_frame(reader.at(frame.byte, self.framing.max_frame_bytes as usize)?)? {
                return Ok((Some(frame), broken.contains(&frame.end_sample)));
            }
            broken.push(frame.first_sample);
            end = frame.byte;
        }
        Ok((None, true))
    }

    fn starts_with_frame(&self, bytes: &[u8]) -> Result<bool> {
        if is_intact(bytes) {
            return Ok(true);
        }
        // A tag may follow. Among so many lengths, one may have the right checksum by chance.
        let mut decoder = self.decoder()?;
        Ok(intact_lengths(bytes).take(MAX_TRIES).any(|len| decode(&mut decoder, &bytes[..len]).is_ok()))
    }

    fn decoder(&self) -> Result<FlacDecoder> {
        new_decoder(FlacDecoder::try_new, CODEC_ID_FLAC, &self.stream_info)
    }

    pub fn read(&self, reader: &mut Reader<'_>, output: Output<'_>) -> Result<()> {
        let (first, last) = self.frames.ok_or_else(|| damaged(0))?;
        let (mut output, framing) = (output.after(first.first_sample), &self.framing);
        let mark = |frame: Frame| Mark { byte: frame.byte, sample: frame.first_sample };
        let probe = |bytes| Ok(framing.first_in(reader, bytes)?.map(mark));
        let start = seek(output.missing().start, mark(first), mark(last), probe)?;
        let mut frame = framing.frame_at(reader, start.byte)?.ok_or_else(|| damaged(start.sample))?;
        let mut decoder = self.decoder()?;
        while !output.is_full() {
            let damaged = || damaged(frame.first_sample);
            let is_last = frame.byte == last.byte;
            let next =
                if is_last { frame } else { framing.successor(reader, &frame)?.ok_or_else(damaged)? };
            if frame.end_sample > output.missing().start {
                if frame.has_side_channel && framing.bits == 32 {
                    return Err(not_read("FLAC with 32 bits in joint stereo"));
                }
                let len = if is_last { framing.max_frame_bytes } else { next.byte - frame.byte };
                let packet =
                    decode(&mut decoder, reader.at(frame.byte, len as usize)?).map_err(|_| damaged())?;
                output.take(frame.first_sample as i64, &packet)?;
            }
            if is_last && !output.is_full() {
                return Err(damaged());
            }
            frame = next;
        }
        Ok(())
    }
}

fn damaged(sample: u64) -> BoxError {
    format!("the FLAC file is damaged, in the frame at sample {sample}").into()
}

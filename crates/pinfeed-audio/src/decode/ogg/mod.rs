//! Vorbis in Ogg, whose pages say which sample they end with, and whose packets overlap in pairs.

mod page;
mod vorbis;

use self::page::{Packets, Page};
use self::vorbis::Vorbis;
use super::error::{Result, cut_in_header, cut_short, not_read};
use super::packet::Output;
use super::reader::{LONG_BYTES, Reader, little_endian};
use super::seek::{Mark, seek};
use super::signal::Signal;

/// Muxers that count in milliseconds declare up to a block more than the packets hold.
const MAX_SHORTFALL: u64 = 4096;

const CHAINED: &str = "several Ogg streams, one after another";

pub struct Ogg {
    stream: u32,
    headers: Vec<u8>,
    /// The page on which the first packet of sound starts.
    first_page: u64,
    /// The number of the first sample that the packets give. Those below 0 are not part of the sound.
    origin: i64,
    end: Mark,
}

pub fn open(reader: &mut Reader<'_>, start: u64) -> Result<(Signal, Ogg)> {
    let (stream, streams) = find_vorbis(reader, start)?;
    check_is_one_stream(reader, start)?;
    let last = last_page(reader, start, stream, &streams)?;

    let (mut packets, mut headers, mut sound) = (Packets::new(stream, start), Vec::new(), Vec::new());
    let mut first_page = start;
    let page = loop {
        let (page, complete) = packets.next_page(reader)?;
        for packet in complete {
            match packet[0] {
                1 | 5 => headers.extend(packet),
                _ if is_header(&packet) => {}
                _ => {
                    sound.push(packet);
                    continue;
                }
            }
            first_page = page.byte;
        }
        if !sound.is_empty() || page.is_last {
            break page;
        }
    };
    let identification = headers.get_mut(..30).ok_or_else(|| cut_in_header("Ogg"))?;
    let (channels, rate) = (identification[11].into(), little_endian(&identification[12..16]) as u32);
    // The bit rates are only hints, and would keep files from sharing a decoder.
    identification[16..28].fill(0);
    Signal { rate, channels, len: 0 }.check()?;

    let halves: Vec<_> =
        Vorbis::with(&headers, |vorbis| sound.iter().map(|packet| vorbis.half_block(packet)).collect())?;
    let samples: i64 = halves.windows(2).map(|pair| (pair[0] + pair[1]) / 2).sum();
    let origin = page.granule.map_or(0, |granule| granule as i64 - samples);
    // What the last page has too many is cut from its end, and not from the start.
    let origin = if page.is_last { origin.max(0) } else { origin };
    let len = last.sample.saturating_sub(origin.max(0) as u64);
    Ok((Signal { rate, channels, len }, Ogg { stream, headers, first_page, origin, end: last }))
}

fn is_header(packet: &[u8]) -> bool {
    packet[0] & 1 != 0
}

/// The number of the first Vorbis stream, and those of all streams that start with it, such as a cover's.
fn find_vorbis(reader: &mut Reader<'_>, mut position: u64) -> Result<(u32, Vec<u32>)> {
    const MAX_STREAMS: usize = 64;
    let (mut vorbis, mut other, mut streams) = (None, "Ogg with no Vorbis in it", Vec::new());
    while let Some(page) =
        Page::at(reader, position)?.filter(|page| page.is_first && streams.len() < MAX_STREAMS)
    {
        match page.content(reader)?.1.first_chunk() {
            Some(b"\x01vorb") => vorbis = vorbis.or(Some(page.stream)),
            Some(b"OpusH") => other = "Opus",
            Some(b"Speex") => other = "Speex",
            Some(b"\x7fFLAC") => other = "FLAC in Ogg",
            _ => {}
        }
        streams.push(page.stream);
        position = page.end;
    }
    match vorbis {
        Some(vorbis) => Ok((vorbis, streams)),
        None if streams.is_empty() => Err("the Ogg file is cut short or damaged, in its first page".into()),
        None => Err(not_read(other)),
    }
}

/// Streams in a chain should differ in their numbers, and do not if their encoder was told to be repeatable.
/// A short file can be searched for a second start.
fn check_is_one_stream(reader: &mut Reader<'_>, start: u64) -> Result<()> {
    let first = reader.array::<18>(start)?.ok_or_else(|| cut_in_header("Ogg"))?;
    if reader.len() <= LONG_BYTES
        && memchr::memmem::find(reader.at(start + 1, LONG_BYTES as usize)?, &first).is_some()
    {
        return Err(not_read(CHAINED));
    }
    Ok(())
}

/// Where the last page of `stream` is, and the sample that it ends with.
fn last_page(reader: &mut Reader<'_>, start: u64, stream: u32, streams: &[u32]) -> Result<Mark> {
    let (mut end, mut has_ended) = (reader.len(), false);
    while let Some(page) = reader.find_last(start..end, b'O', Page::at)? {
        if !streams.contains(&page.stream) {
            return Err(not_read(CHAINED));
        }
        if page.stream == stream {
            has_ended |= page.is_last;
            match page.granule {
                Some(sample) if has_ended => return Ok(Mark { byte: page.byte, sample }),
                Some(sample) => {
                    return Err(format!("the Ogg file is cut short, after {sample} samples").into());
                }
                None => {}
            }
        }
        end = page.byte;
    }
    Err(cut_in_header("Ogg"))
}

impl Ogg {
    pub fn read(&self, reader: &mut Reader<'_>, output: Output<'_>) -> Result<()> {
        let low = Mark { byte: self.first_page, sample: self.origin.max(0) as u64 };
        let output = output.after(low.sample);
        let mark_at = |reader: &mut Reader<'_>, byte| {
            let is_of_use =
                |page: &Page| page.stream == self.stream && page.has_whole_packet && !page.is_last;
            let granule = Page::at(reader, byte)?.filter(is_of_use).and_then(|page| page.granule);
            Ok(granule.filter(|&sample| sample > low.sample).map(|sample| Mark { byte, sample }))
        };
        let start =
            seek(output.missing().start, low, self.end, |bytes| Ok(reader.find(bytes, b'O', mark_at)?))?;
        Vorbis::with(&self.headers, |vorbis| self.decode_from(start, reader, vorbis, output))
    }

    fn decode_from(
        &self,
        start: Mark,
        reader: &mut Reader<'_>,
        vorbis: &mut Vorbis,
        mut output: Output<'_>,
    ) -> Result<()> {
        let mut packets = Packets::new(self.stream, start.byte);
        // `previous` is the packet that ends at `position`, until the decoder has had it.
        let (mut position, mut previous, mut is_decoding) = (self.origin, None, false);
        if start.byte != self.first_page {
            (position, previous) = (start.sample as i64, packets.next_page(reader)?.1.pop());
        }
        loop {
            let (page, complete) = packets.next_page(reader)?;
            for packet in complete.into_iter().filter(|packet| !is_header(packet)) {
                if !is_decoding {
                    let Some(before) = previous.replace(packet.clone()) else { continue };
                    let samples = (vorbis.half_block(&before)? + vorbis.half_block(&packet)?) / 2;
                    if position + samples <= output.missing().start as i64 {
                        position += samples;
                        continue;
                    }
                    vorbis.start_with(&before)?;
                    is_decoding = true;
                }
                let decoded = vorbis.decode(&packet)?;
                output.take(position, &decoded)?;
                position += decoded.frames() as i64;
                if output.is_full() {
                    return Ok(());
                }
            }
            if page.is_last {
                let has = position.max(0) as u64;
                if has + MAX_SHORTFALL < self.end.sample {
                    return Err(cut_short("Ogg", has, self.end.sample, "samples"));
                }
                output.fill_with_silence();
                return Ok(());
            }
        }
    }
}

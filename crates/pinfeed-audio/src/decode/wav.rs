//! WAV and RF64, whose samples lie in the file as they are.

use pinfeed_files::Blob;

use super::error::{Result, cut_in_header, cut_short, not_read};
use super::reader::{Reader, little_endian};
use super::signal::Signal;

/// A long span is read in parts of this many values, so that it is not held twice.
const VALUES_AT_ONCE: usize = 1 << 19;

pub struct Wav {
    data_start: u64,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    U8,
    I16,
    I24,
    I32,
    F32,
    F64,
    ALaw,
    MuLaw,
}

pub fn open(reader: &mut Reader<'_>, start: u64) -> Result<(Signal, Wav)> {
    let riff = reader.array::<12>(start)?.ok_or_else(|| cut_in_header("WAV"))?;
    if &riff[8..] != b"WAVE" {
        return Err(not_read(&format!("RIFF \"{}\"", riff[8..].escape_ascii())));
    }
    let (mut position, mut format, mut long_size) = (start + 12, None, None);
    let size = loop {
        let chunk = reader.array::<8>(position)?.ok_or_else(|| cut_in_header("WAV"))?;
        let size = little_endian(&chunk[4..]);
        position += 8;
        match &chunk[..4] {
            b"data" => break size,
            b"fmt " if position + size > reader.len() => return Err(cut_in_header("WAV")),
            b"fmt " => format = Some(parse_format(reader.at(position, size.min(40) as usize)?)?),
            b"ds64" => long_size = reader.array::<8>(position + 8)?.map(u64::from_le_bytes),
            _ => {}
        }
        // Some writers leave out the byte that pads a chunk to an even size.
        position += size + u64::from(size % 2 == 1 && reader.at(position + size, 1)? == [0]);
    };
    let (signal, encoding) = format.ok_or("the WAV file has no `fmt ` chunk before its samples")?;
    let (rest, declared) = (reader.len() - position, long_size.unwrap_or(size));
    let riff_size = little_endian(&riff[4..8]);
    let is_unset = match declared {
        // An empty sound has this size too, and the chunks after it are then counted in the file's.
        0 => start + 8 + riff_size <= position || is_placeholder(riff_size),
        _ => is_placeholder(declared) && (declared > rest || declared == u64::from(u32::MAX)),
    };
    let has_wrapped = rest > declared && (rest - declared).is_multiple_of(1 << 32);
    let frame = (signal.channels * encoding.size()) as u64;
    let len = if is_unset || has_wrapped { rest } else { declared } / frame;
    if len > rest / frame {
        return Err(cut_short("WAV", rest / frame, len, "samples"));
    }
    Ok((Signal { len, ..signal }, Wav { data_start: position, encoding }))
}

/// Whether it is what ffmpeg, SoX or arecord puts for a size when it writes to a pipe.
fn is_placeholder(size: u64) -> bool {
    matches!(size, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff)
}

fn parse_format(chunk: &[u8]) -> Result<(Signal, Encoding)> {
    const EXTENSIBLE: u64 = 0xfffe;
    let field = |range| chunk.get(range).map(little_endian).ok_or("the WAV file's `fmt ` chunk is too short");
    let tag = if field(0..2)? == EXTENSIBLE { field(24..26)? } else { field(0..2)? };
    let (signal, frame, bits) = (
        Signal { channels: field(2..4)? as usize, rate: field(4..8)? as u32, len: 0 },
        field(12..14)?,
        field(14..16)?,
    );
    signal.check()?;
    let encoding = match (tag, bits.div_ceil(8)) {
        (1, 1) => Encoding::U8,
        (1, 2) => Encoding::I16,
        (1, 3) => Encoding::I24,
        (1, 4) => Encoding::I32,
        (3, 4) => Encoding::F32,
        (3, 8) => Encoding::F64,
        (6, 1) => Encoding::ALaw,
        (7, 1) => Encoding::MuLaw,
        (2 | 0x11, _) => return Err(not_read("WAV in ADPCM")),
        (0x31, _) => return Err(not_read("WAV in GSM")),
        _ => return Err(not_read(&format!("WAV in the encoding {tag:#06x} with {bits} bits"))),
    };
    // Writers often get the frame's size wrong. Only here may it be meant, and leave open where the bits lie.
    if frame > (signal.channels * encoding.size()) as u64
        && frame.is_multiple_of(signal.channels as u64)
        && bits == 24
    {
        return Err(not_read("WAV with 24 bits in wider words"));
    }
    Ok((signal, encoding))
}

impl Wav {
    /// `first` counts the values of all channels.
    pub fn read(&self, file: &Blob, first: u64, values: &mut [f32]) -> Result<()> {
        let size = self.encoding.size() as u64;
        let mut position = self.data_start + first * size;
        for part in values.chunks_mut(VALUES_AT_ONCE) {
            let end = position + part.len() as u64 * size;
            self.encoding.convert(&file.read_unnamed(position..end)?, part);
            position = end;
        }
        Ok(())
    }
}

impl Encoding {
    fn size(self) -> usize {
        match self {
            Self::U8 | Self::ALaw | Self::MuLaw => 1,
            Self::I16 => 2,
            Self::I24 => 3,
            Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    fn convert(self, bytes: &[u8], values: &mut [f32]) {
        let short = |value: i16| f32::from(value) / 32768.0;
        let long = |value: i32| value as f32 / (1_u32 << 31) as f32;
        match self {
            Self::U8 => each(bytes, values, |[byte]| (f32::from(byte) - 128.0) / 128.0),
            Self::I16 => each(bytes, values, |bytes| short(i16::from_le_bytes(bytes))),
            Self::I24 => each(bytes, values, |[a, b, c]| long(i32::from_le_bytes([0, a, b, c]))),
            Self::I32 => each(bytes, values, |bytes| long(i32::from_le_bytes(bytes))),
            Self::F32 => each(bytes, values, f32::from_le_bytes),
            Self::F64 => each(bytes, values, |bytes| f64::from_le_bytes(bytes) as f32),
            Self::ALaw => each(bytes, values, |[byte]| short(expand_a_law(byte))),
            Self::MuLaw => each(bytes, values, |[byte]| short(expand_mu_law(byte))),
        }
    }
}

fn each<const N: usize>(bytes: &[u8], values: &mut [f32], convert: impl Fn([u8; N]) -> f32) {
    values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, &bytes)| *value = convert(bytes));
}

/// G.711 has a sign, an exponent of 3 bits and a mantissa of 4, with some bits inverted.
fn expand_a_law(byte: u8) -> i16 {
    let code = i16::from(byte ^ 0x55);
    let (exponent, mantissa) = (code >> 4 & 7, (code & 15) * 16 + 8);
    let size = if exponent == 0 { mantissa } else { (mantissa + 256) << (exponent - 1) };
    if code >= 128 { size } else { -size }
}

fn expand_mu_law(byte: u8) -> i16 {
    let code = i16::from(!byte);
    let size = (((code & 15) * 8 + 132) << (code >> 4 & 7)) - 132;
    if code >= 128 { -size } else { size }
}

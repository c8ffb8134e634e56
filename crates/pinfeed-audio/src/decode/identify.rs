//! Telling a file's format from its content, and naming those that are not read.

use pinfeed_files::{identify_impostor, identify_packing};

use super::error::{Result, cut_in_header, not_read};
use super::reader::Reader;

pub enum Format {
    Wav,
    Flac,
    /// Or nothing: an MP3 has no signature, and may start with any bytes.
    Mp3,
    Ogg,
}

/// Each with the offset of its signature.
const NOT_READ: [(usize, &[u8], &str); 12] = [
    (4, b"ftyp", "MP4 or M4A"),
    (0, b"\x1a\x45\xdf\xa3", "WebM or Matroska"),
    (0, b"NIST_1A", "NIST SPHERE"),
    (0, b"FORM", "AIFF"),
    (0, b"RIFX", "big-endian WAV"),
    (0, b"riff", "Wave64"),
    (0, b"caff", "CAF"),
    (0, b".snd", "Sun AU"),
    (0, b"#!AMR", "AMR"),
    (0, b"\x30\x26\xb2\x75", "WMA"),
    (0, b"\xff\xf1", "AAC"),
    (0, b"\xff\xf9", "AAC"),
];

/// The format, and where it starts after any ID3 tags.
pub fn identify(reader: &mut Reader<'_>) -> Result<(Format, u64)> {
    let mut start = 0;
    while let Some([b'I', b'D', b'3', _, _, flags, size @ ..]) = reader.array::<10>(start)? {
        let footer = if flags & 0x10 != 0 { 10 } else { 0 };
        start += 10 + footer + size.iter().fold(0, |size, &byte| size << 7 | u64::from(byte & 0x7f));
        if start >= reader.len() {
            return Err(cut_in_header("sound"));
        }
    }
    let head = reader.at(start, 512)?;
    let has =
        |offset: usize, signature: &[u8]| head.get(offset..).is_some_and(|at| at.starts_with(signature));
    let format = match head.first_chunk() {
        Some(b"RIFF" | b"RF64" | b"BW64") => Format::Wav,
        Some(b"fLaC") => Format::Flac,
        Some(b"OggS") => Format::Ogg,
        _ => {
            if let Some(cause) = identify_impostor(head) {
                return Err(cause.into());
            }
            let other = NOT_READ.iter().find(|(offset, signature, _)| has(*offset, signature));
            if let Some(name) = other.map(|(.., name)| *name).or_else(|| identify_packing(head)) {
                return Err(not_read(name));
            }
            Format::Mp3
        }
    };
    Ok((format, start))
}

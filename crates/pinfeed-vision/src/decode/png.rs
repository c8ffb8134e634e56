//! A region of a PNG, from no more rows than lead up to its last.

use std::borrow::Cow;
use std::io::Cursor;
use std::iter;

use pinfeed_core::BoxError;
use png::{BitDepth, DecodeOptions, Decoder, DecodingError, Limits, Reader, Transformations};

use crate::geometry::Rect;

const SIGNATURE_BYTES: usize = 8;

const LAST_CHUNK: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

/// What metadata may inflate to, beyond a few times its file. A row counts among it.
const METADATA_BYTES: usize = 16 << 20;

/// Whether its rows come in order, with at most 8 bits a value.
pub fn is_read_by_rows(bytes: &[u8]) -> bool {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.read_header_info().is_ok_and(|info| !info.interlaced && info.bit_depth != BitDepth::Sixteen)
}

pub fn allowed_for_metadata(file: &[u8]) -> usize {
    METADATA_BYTES + 3 * file.len()
}

/// A reader of rows, which allocates what is [allowed](allowed_for_metadata) at most, and reads no checksum.
pub fn reader(bytes: &[u8], changes: Transformations) -> Result<Reader<Cursor<&[u8]>>, DecodingError> {
    let mut options = DecodeOptions::default();
    options.set_ignore_checksums(true);
    options.set_ignore_iccp_chunk(true);
    options.set_ignore_text_chunk(true);
    let mut decoder = Decoder::new_with_options(Cursor::new(bytes), options);
    decoder.set_limits(Limits { bytes: allowed_for_metadata(bytes) });
    decoder.set_transformations(changes);
    decoder.read_info()
}

/// Sets `rgb` to the pixels in `rect`.
pub fn decode(bytes: &[u8], rect: &Rect, rgb: &mut [u8]) -> Result<(), BoxError> {
    let mut reader = reader(bytes, Transformations::EXPAND)?;
    let channels = reader.output_color_type().0.samples();

    let mut lines = rgb.as_chunks_mut::<3>().0.chunks_exact_mut(rect.x.len());
    for y in 0..rect.y.end {
        let row =
            reader.next_row()?.and_then(|row| row.data().get(channels * rect.x.start..channels * rect.x.end));
        let row = row.ok_or("it has fewer pixels than its header gives")?;
        if let Some(line) = (y >= rect.y.start).then(|| lines.next()).flatten() {
            match channels {
                1 => to_rgb(row, line, |[grey]| [grey; 3]),
                2 => to_rgb(row, line, |[grey, _]| [grey; 3]),
                3 => line.as_flattened_mut().copy_from_slice(row),
                _ => to_rgb(row, line, |[red, green, blue, _]| [red, green, blue]),
            }
        }
    }
    Ok(())
}

fn to_rgb<const N: usize>(row: &[u8], line: &mut [[u8; 3]], convert: impl Fn([u8; N]) -> [u8; 3]) {
    line.iter_mut().zip(row.as_chunks().0).for_each(|(rgb, &pixel)| *rgb = convert(pixel));
}

/// A file whose chunks of pixels are whole, and have the right checksums.
#[cfg_attr(not(feature = "libdeflate"), allow(dead_code))]
pub struct PixelChunks<'a> {
    /// [With an end](with_end).
    pub file: Cow<'a, [u8]>,
    /// All that comes before them.
    pub header: &'a [u8],
    pub bodies: Vec<&'a [u8]>,
    /// Whether a sound chunk follows them. If none does, the rest of them may be lost.
    pub is_closed: bool,
}

impl<'a> PixelChunks<'a> {
    /// So that a cut or damaged file is an error whichever rows are read.
    pub fn checked(file: &'a [u8]) -> Result<Self, &'static str> {
        let (mut rest, mut header, mut bodies) =
            (file.get(SIGNATURE_BYTES..).unwrap_or_default(), None, Vec::new());
        loop {
            let cut = "it ends among its pixels";
            let Some(name) = rest.get(4..).and_then(<[u8]>::first_chunk::<4>) else {
                return Ok(Self {
                    file: with_end(file),
                    header: header.ok_or(cut)?,
                    bodies,
                    is_closed: false,
                });
            };
            let chunk = first_chunk(rest);
            if let Some(header) = header.filter(|_| name != b"IDAT") {
                let is_closed = chunk.is_some_and(|(summed, sum, _)| crc32fast::hash(summed) == sum);
                return Ok(Self { file: file.into(), header, bodies, is_closed });
            }
            let (summed, sum, after) = chunk.ok_or(cut)?;
            // A capital marks a chunk that the pixels depend on.
            if name[0].is_ascii_uppercase() && crc32fast::hash(summed) != sum {
                return Err("the checksum of its pixels is wrong");
            }
            if name == b"IDAT" {
                header.get_or_insert(&file[..file.len() - rest.len()]);
                bodies.push(&summed[4..]);
            }
            rest = after;
        }
    }
}

/// The file with a last chunk, if it stops after a whole one. Decoders read on to the name after the pixels.
pub fn with_end(file: &[u8]) -> Cow<'_, [u8]> {
    match chunks(file).last() {
        Some((summed, _, rest)) if summed.starts_with(b"IDAT") && rest.len() < 8 => {
            [&file[..file.len() - rest.len()], LAST_CHUNK].concat().into()
        }
        _ => file.into(),
    }
}

/// The EXIF block, which may come before the pixels or after them.
pub fn exif(file: &[u8]) -> Option<&[u8]> {
    let mut chunks = chunks(file).take_while(|(summed, ..)| !summed.starts_with(b"IEND"));
    chunks
        .find_map(|(summed, sum, _)| summed.strip_prefix(b"eXIf").filter(|_| crc32fast::hash(summed) == sum))
}

/// Those before any cut.
fn chunks(file: &[u8]) -> impl Iterator<Item = (&[u8], u32, &[u8])> {
    iter::successors(file.get(SIGNATURE_BYTES..).and_then(first_chunk), |(.., rest)| first_chunk(rest))
}

/// Its name and body, its checksum, and what follows.
fn first_chunk(bytes: &[u8]) -> Option<(&[u8], u32, &[u8])> {
    let (len, rest) = bytes.split_first_chunk()?;
    let (summed, rest) = rest.split_at_checked(4 + u32::from_be_bytes(*len) as usize)?;
    let (sum, rest) = rest.split_first_chunk()?;
    Some((summed, u32::from_be_bytes(*sum), rest))
}

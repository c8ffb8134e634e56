//! The classes in a PNG file. Decoding it as a picture would put the palette's colours in their place.

use std::io::Cursor;

use pinfeed_core::BoxError;
use pinfeed_files::identify_impostor;
use png::{ColorType, Decoder, DecodingError, OutputInfo, Reader};

use crate::geometry::check_sides;
use crate::memory::with_memory;

/// The height and width.
pub fn size(bytes: &[u8]) -> Result<(usize, usize), BoxError> {
    let (width, height) = open(bytes)?.info().size();
    check_sides(height as usize, width as usize)?;
    Ok((height as usize, width as usize))
}

/// Each pixel's index or grey level, as it is stored. Alpha is dropped.
pub fn classes(bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
    decode(bytes, size_of::<u8>(), |frame, stored| {
        if (frame.bit_depth as usize, frame.color_type.samples()) == (8, 1) {
            return Ok(stored);
        }
        let too_high =
            |id| format!("the mask has the class {id}, and the highest is 255; `Mask::wide` takes more");
        each_id(frame, &stored, false)
            .map(|id| id.and_then(|id| Ok(u8::try_from(id).map_err(|_| too_high(id))?)))
            .collect()
    })
}

/// As [`classes`], of any depth. If `colours_are_ids`, red is an id's lowest byte and blue its third.
pub fn ids(bytes: &[u8], colours_are_ids: bool) -> Result<Vec<i32>, BoxError> {
    decode(bytes, size_of::<i32>(), |frame, stored| each_id(frame, &stored, colours_are_ids).collect())
}

/// Has `convert` turn the rows, as they are stored, into values of `value_bytes`.
fn decode<T>(
    bytes: &[u8],
    value_bytes: usize,
    convert: impl FnOnce(&OutputInfo, Vec<u8>) -> Result<T, BoxError>,
) -> Result<T, BoxError> {
    let mut reader = open(bytes)?;
    let (width, height) = reader.info().size();
    let len = reader.output_buffer_size().ok_or("the PNG is too large")?;
    // The values are collected into a vector that doubles.
    with_memory(len + 2 * value_bytes * width as usize * height as usize, || {
        let mut stored = vec![0; len];
        convert(&reader.next_frame(&mut stored).map_err(damaged)?, stored)
    })?
}

fn each_id(
    frame: &OutputInfo,
    stored: &[u8],
    colours_are_ids: bool,
) -> impl Iterator<Item = Result<i32, BoxError>> {
    let (bits, samples) = (frame.bit_depth as usize, frame.color_type.samples());
    let sample = move |row: &[u8], at: usize| match bits {
        16 => i32::from(u16::from_be_bytes([row[2 * at], row[2 * at + 1]])),
        _ => i32::from(row[at * bits / 8] << (at * bits % 8) >> (8 - bits)),
    };
    let is_colour = matches!(frame.color_type, ColorType::Rgb | ColorType::Rgba);
    let id = move |row: &[u8], first: usize| {
        if !is_colour {
            return Ok(sample(row, first));
        }
        match [0, 1, 2].map(|channel| sample(row, first + channel)) {
            [red, green, blue] if colours_are_ids && bits == 8 => Ok(red | green << 8 | blue << 16),
            [red, green, blue] if red == green && red == blue => Ok(red),
            _ => {
                Err("the mask has colours, which name no class; save it with a palette, or as grey levels, \
                      or read 8-bit colours as ids with `Mask::panoptic`"
                    .into())
            }
        }
    };
    let pixels = (0..frame.width as usize).map(move |x| x * samples);
    stored.chunks_exact(frame.line_size).flat_map(move |row| pixels.clone().map(move |first| id(row, first)))
}

fn open(bytes: &[u8]) -> Result<Reader<Cursor<&[u8]>>, BoxError> {
    if !bytes.starts_with(b"\x89PNG") {
        return Err(identify_impostor(bytes)
            .unwrap_or("a mask must be a PNG file, and this is not one")
            .into());
    }
    let mut decoder = Decoder::new(Cursor::new(bytes));
    // A few bytes of either can inflate to many megabytes.
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_ignore_text_chunk(true);
    decoder.read_info().map_err(damaged)
}

fn damaged(cause: DecodingError) -> BoxError {
    format!("the PNG is cut short or damaged: {cause}").into()
}

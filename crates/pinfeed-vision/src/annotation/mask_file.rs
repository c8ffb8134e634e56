//! The classes in a PNG file. Decoding it as a picture would put the palette's colours in their place.

use std::io::Cursor;

use pinfeed_core::BoxError;
use pinfeed_files::identify_impostor;
use png::{ColorType, Decoder, DecodingError, Reader};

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
    let mut reader = open(bytes)?;
    let (width, height) = reader.info().size();
    let len = reader.output_buffer_size().ok_or("the PNG is too large")?;
    // The classes are collected into a vector that doubles.
    with_memory(len + 2 * width as usize * height as usize, || read_classes(&mut reader, vec![0; len]))?
}

fn read_classes(reader: &mut Reader<Cursor<&[u8]>>, mut stored: Vec<u8>) -> Result<Vec<u8>, BoxError> {
    let frame = reader.next_frame(&mut stored).map_err(damaged)?;
    let (bits, samples) = (frame.bit_depth as usize, frame.color_type.samples());
    if (bits, samples) == (8, 1) {
        return Ok(stored);
    }
    let sample = |row: &[u8], at: usize| match bits {
        16 => u16::from_be_bytes([row[2 * at], row[2 * at + 1]]),
        _ => u16::from(row[at * bits / 8] << (at * bits % 8) >> (8 - bits)),
    };
    let is_colour = matches!(frame.color_type, ColorType::Rgb | ColorType::Rgba);
    let class = |row: &[u8], first: usize| {
        let level = sample(row, first);
        if is_colour && [1, 2].iter().any(|channel| sample(row, first + channel) != level) {
            return Err(
                "the mask has colours, which name no class; save it with a palette, or as grey levels".into(),
            );
        }
        u8::try_from(level)
            .map_err(|_| format!("the mask has the class {level}, and the highest is 255").into())
    };
    let pixels = (0..frame.width as usize).map(|x| x * samples);
    stored
        .chunks_exact(frame.line_size)
        .flat_map(|row| pixels.clone().map(|first| class(row, first)))
        .collect()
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

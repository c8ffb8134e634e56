//! The sizes in a TIFF that its decoder would allocate for unchecked.

use std::io::Cursor;

use pinfeed_core::BoxError;
use pinfeed_jpeg::Jpeg;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::{CompressionMethod, Tag};

use super::exif;

/// What a strip or a tile may have beyond twice the picture's pixels, as a tile can be larger than a small picture.
const SPARE_PIXELS: usize = 2048 * 2048;

/// Four channels, each as a coefficient and as a level.
const JPEG_BYTES_A_PIXEL: usize = 12;

/// The tags from this one on are metadata that the decoder never reads.
const FIRST_UNREAD_TAG: usize = 700;

/// The decoder makes room for a tag's values, 32 bytes each, before it finds that the file lacks them.
const SPARE_VALUES: usize = 1 << 19;

/// Refuses a header that would take much more memory than its file.
pub fn check_header(bytes: &[u8]) -> Result<(), BoxError> {
    let is_too_long =
        |field: &exif::Field| field.tag < FIRST_UNREAD_TAG && field.count > bytes.len() + SPARE_VALUES;
    match exif::fields(bytes).and_then(|mut fields| fields.find(is_too_long)) {
        Some(exif::Field { tag, count, .. }) => Err(format!("its tag {tag} claims {count} values").into()),
        None => Ok(()),
    }
}

/// The most memory that one strip or tile takes. One that is far larger than the picture's `pixels` is an error.
pub fn chunk_bytes(bytes: &[u8], pixels: usize) -> Result<usize, BoxError> {
    let (mut tiff, most_pixels) = (Decoder::new(Cursor::new(bytes))?, 2 * pixels + SPARE_PIXELS);
    let samples: usize = tiff.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1);
    let row_values = tiff.chunk_dimensions().0 as usize * samples;
    if row_values > 4 * most_pixels {
        return Err(
            format!("it has {pixels} pixels, and {row_values} values in one row of a strip or tile").into()
        );
    }
    let mut most_bytes = row_values * size_of::<f32>();
    if tiff.find_tag_unsigned(Tag::Compression)? != Some(CompressionMethod::ModernJPEG.to_u16()) {
        return Ok(most_bytes);
    }
    let tables = tiff.find_tag(Tag::JPEGTables)?.map(|tables| tables.into_u8_vec()).transpose()?;
    let (offsets, lengths) = match tiff.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    for (offset, len) in tiff.get_tag_u64_vec(offsets)?.into_iter().zip(tiff.get_tag_u64_vec(lengths)?) {
        let chunk = bytes.get(offset as usize..).unwrap_or_default();
        let chunk = &chunk[..chunk.len().min(len as usize)];
        // The tables lose their end marker, and the chunk its start marker.
        let joined = tables
            .as_ref()
            .map(|tables| [&tables[..tables.len().saturating_sub(2)], &chunk[chunk.len().min(2)..]].concat());
        let jpeg = Jpeg::parse(joined.as_deref().unwrap_or(chunk))?;
        let (width, height) = (jpeg.width() as usize, jpeg.height() as usize);
        if width * height > most_pixels {
            return Err(
                format!("it has {pixels} pixels, and holds a JPEG {width} wide and {height} high").into()
            );
        }
        most_bytes = most_bytes.max(JPEG_BYTES_A_PIXEL * width * height + 2 * chunk.len());
    }
    Ok(most_bytes)
}

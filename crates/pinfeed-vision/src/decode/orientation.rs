//! The orientation that an EXIF block gives.

use exif::{In, Reader, Tag};

/// From 1 to 8, if the block has one in a part that is sound.
pub fn exif_orientation(block: &[u8]) -> Option<u8> {
    // Some writers of WebP and PNG keep the prefix that the block has in a JPEG.
    let block = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
    let read = Reader::new().continue_on_error(true).read_raw(block.to_vec());
    let fields = read.or_else(|error| error.distill_partial_result(drop)).ok()?;
    let orientation = fields.get_field(Tag::Orientation, In::PRIMARY)?.value.get_uint(0)?;
    (1..=8).contains(&orientation).then_some(orientation as u8)
}

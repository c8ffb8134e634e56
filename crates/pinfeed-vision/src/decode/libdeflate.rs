//! Inflating a PNG with libdeflate, which is faster than `png`'s own inflater, but takes only a whole stream.
//!
//! What the crop depends on is then handed to `png` as a smaller file, whose rows are stored and not compressed.

use std::io::Cursor;

use super::png::PixelChunks;
use crate::geometry::Rect;

/// A larger picture is read row by row, in little memory.
const MAX_INFLATED_BYTES: usize = 16 << 20;
/// Where a file has its width and its height.
const SIDES: usize = 16;
/// The highest filter that does not look at the row above.
const SUB: u8 = 1;

/// That file, without checksums, and the place of `rect` in it. `None` where it would be no faster, or there is damage.
pub fn leading_up_to(chunks: &PixelChunks<'_>, rect: &Rect) -> Option<(Vec<u8>, Rect)> {
    let mut decoder = png::Decoder::new(Cursor::new(&*chunks.file));
    let info = decoder.read_header_info().ok()?;
    let (height, stride) = (info.height as usize, info.raw_row_length());
    let kept = u16::try_from(info.raw_row_length_from_width(rect.x.end as u32)).ok()?;
    // An animation's chunks repeat the sides.
    let is_animated = chunks.header.windows(4).any(|name| name == b"fcTL");
    if height * stride > MAX_INFLATED_BYTES || 2 * rect.y.end < height || is_animated {
        return None;
    }
    let mut rows = vec![0; height * stride];
    let inflated = libdeflater::Decompressor::new().zlib_decompress(&chunks.bodies.concat(), &mut rows);
    inflated.ok().filter(|&len| len == rows.len())?;

    let first = (0..=rect.y.start).rfind(|y| rows[y * stride] <= SUB).unwrap_or(0);
    let rows = rows[first * stride..rect.y.end * stride].chunks_exact(stride);
    let stream_len = 2 + rows.len() * (5 + usize::from(kept)) + 9;
    let mut file = Vec::with_capacity(chunks.header.len() + stream_len + 24);
    file.extend(chunks.header);
    file[SIDES..SIDES + 8]
        .copy_from_slice([rect.x.end, rows.len()].map(|side| (side as u32).to_be_bytes()).as_flattened());
    file.extend((stream_len as u32).to_be_bytes());
    file.extend(b"IDAT\x78\x01");
    for row in rows {
        file.push(0);
        file.extend([kept, !kept].map(u16::to_le_bytes).as_flattened());
        file.extend(&row[..kept.into()]);
    }
    // A last, empty block, and the last chunk.
    file.extend(b"\x01\0\0\xff\xff\0\0\0\0\0\0\0\0\0\0\0\0IEND\0\0\0\0");
    Some((file, Rect { x: rect.x.clone(), y: rect.y.start - first..rect.y.end - first }))
}

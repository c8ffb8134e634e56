//! The sizes in a WebP that its decoder would allocate for unchecked.

use std::iter;

use pinfeed_core::BoxError;

/// The bytes before a file's first chunk, and before that of an animation's frame.
const FILE_HEADER: usize = 12;
const FRAME_HEADER: usize = 16;

/// Each chunk's name, and as much of its body as there is.
fn chunks(bytes: &[u8], header: usize) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    let mut rest = bytes.get(header..);
    iter::from_fn(move || {
        let (name, after) = rest?.split_first_chunk()?;
        let (len, after) = after.split_first_chunk()?;
        let len = u32::from_le_bytes(*len) as usize;
        rest = after.get(len.next_multiple_of(2)..);
        Some((name, &after[..len.min(after.len())]))
    })
}

/// The EXIF block, which only a file of the extended format can have.
pub fn exif(bytes: &[u8]) -> Option<&[u8]> {
    let mut chunks = chunks(bytes, FILE_HEADER);
    chunks.next().filter(|(name, _)| *name == b"VP8X")?;
    chunks.find_map(|(name, body)| (name == b"EXIF").then_some(body))
}

/// Refuses a lossy frame of more than the picture's `pixels`.
pub fn check_frames(bytes: &[u8], pixels: usize) -> Result<(), BoxError> {
    let first_frame =
        chunks(bytes, FILE_HEADER).find(|(name, _)| *name == b"ANMF").map_or(&[][..], |(_, body)| body);
    let lossy = chunks(bytes, FILE_HEADER).filter(|(name, _)| *name == b"VP8 ");
    for (_, body) in lossy.chain(chunks(first_frame, FRAME_HEADER)) {
        if let [_, _, _, 0x9d, 0x01, 0x2a, w0, w1, h0, h1, ..] = *body {
            let [width, height] =
                [[w0, w1], [h0, h1]].map(|side| usize::from(u16::from_le_bytes(side) & 0x3fff));
            if width * height > pixels {
                return Err(format!(
                    "it has {pixels} pixels, and holds a frame {width} wide and {height} high"
                )
                .into());
            }
        }
    }
    Ok(())
}

//! The values of a PNG, from no more rows than lead up to the last that shows.

use std::io::Cursor;

use pinfeed_core::BoxError;
use pinfeed_files::zeroed;
use png::{Decoder, Transformations};

use crate::decode::{Canvas, Packing, PixelChunks, damaged, png_reader, without_panic};
use crate::memory::with_memory;

/// How its values are stored, and how many a pixel has.
pub fn header(file: &[u8]) -> Result<(Packing, usize), BoxError> {
    let mut decoder = Decoder::new(Cursor::new(file));
    let info = decoder.read_header_info().map_err(|cause| damaged("PNG", cause))?;
    Ok((Packing::unsigned(info.bit_depth as usize, true), info.color_type.samples()))
}

pub fn read(file: &[u8], canvas: &mut Canvas<'_>) -> Result<(), BoxError> {
    without_panic("PNG", || read_rows(file, canvas))?
}

fn read_rows(file: &[u8], canvas: &mut Canvas<'_>) -> Result<(), BoxError> {
    let ((packing, channels), rect) = (header(file)?, canvas.rect());
    let chunks = PixelChunks::checked(file).map_err(|cause| damaged("PNG", cause))?;
    let broken = |cause| damaged("PNG", cause);
    let mut reader = png_reader(&chunks.file, Transformations::IDENTITY).map_err(broken)?;
    let mut room = Vec::new();
    let mut put = |y, row: &[u8]| match rect.y.contains(&y) {
        true => canvas.put(y, 0, 0..channels, packing.values(row, rect.x.end * channels, &mut room)),
        false => Ok(()),
    };
    if reader.info().interlaced {
        let len = reader.output_buffer_size().ok_or("the PNG is too large")?;
        let mut rows = with_memory(len, || zeroed(len))??;
        let row_bytes = reader.next_frame(&mut rows).map_err(broken)?.line_size;
        return rows.chunks_exact(row_bytes).enumerate().try_for_each(|(y, row)| put(y, row));
    }
    // Only its last row shows that a file with nothing after its pixels has them all.
    let end = if chunks.is_closed { rect.y.end } else { reader.info().height as usize };
    (0..end).try_for_each(|y| match reader.next_row().map_err(broken)? {
        Some(row) => put(y, row.data()),
        None => Err(damaged("PNG", "it has fewer pixels than its header gives")),
    })
}

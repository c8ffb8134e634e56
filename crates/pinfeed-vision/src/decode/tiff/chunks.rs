//! Reading the strips or tiles that lie under a region.

use std::borrow::Cow;
use std::ops::Range;

use pinfeed_core::BoxError;
use pinfeed_files::zeroed;

use super::compression::{Compression, Shape};
use super::page::Page;
use super::tags::damaged;
use crate::decode::canvas::{Canvas, fill};
use crate::decode::failure::without_panic;
use crate::geometry::Rect;
use crate::memory::with_memory;

/// One strip or tile, and what is wanted of it.
struct Chunk {
    number: usize,
    /// The row and the column of its corner.
    top: usize,
    left: usize,
    /// Counted from that corner. No column before the last can be passed over, as predictors need them.
    rows: Range<usize>,
    columns: usize,
    channels: Range<usize>,
}

/// What is reused from chunk to chunk.
#[derive(Default)]
struct Room {
    rows: Vec<u8>,
    values: Vec<u8>,
}

impl Page {
    /// Puts what `canvas` shows of this page on it, as the channels from `first_channel` on.
    pub fn read(&self, file: &[u8], first_channel: usize, canvas: &mut Canvas<'_>) -> Result<(), BoxError> {
        let (Rect { x, y }, (down, across)) = (canvas.rect(), self.grid());
        let mut room = Room::default();
        for plane in 0..self.bands.min(canvas.channels() - first_channel).div_ceil(self.depth) {
            for row in y.start / self.chunk_height..y.end.div_ceil(self.chunk_height) {
                for column in x.start / self.chunk_width..x.end.div_ceil(self.chunk_width) {
                    let (top, left) = (row * self.chunk_height, column * self.chunk_width);
                    let chunk = Chunk {
                        number: (plane * down + row) * across + column,
                        top,
                        left,
                        rows: y.start.saturating_sub(top)..self.chunk_height.min(y.end - top),
                        columns: self.chunk_width.min(x.end - left),
                        channels: first_channel + plane..first_channel + plane + self.depth,
                    };
                    self.read_chunk(file, &chunk, &mut room, canvas)?;
                }
            }
        }
        Ok(())
    }

    fn read_chunk(
        &self,
        file: &[u8],
        chunk: &Chunk,
        room: &mut Room,
        canvas: &mut Canvas<'_>,
    ) -> Result<(), BoxError> {
        let (count, row_bytes) = (chunk.columns * self.depth, self.row_bytes());
        let mut put =
            |y, values: &[u8]| canvas.put(chunk.top + y, chunk.left, chunk.channels.clone(), values);
        // A row as values, a copy of it for the predictor, and its cast.
        let row_room = 3 * size_of::<f64>() * self.chunk_width * self.depth;
        let Some((offset, len)) = self.extent(file, chunk.number)? else {
            return with_memory(row_room, || {
                room.values.resize(count * self.packing.dtype.size(), 0);
                fill(&mut room.values, self.packing.dtype, self.no_data)?;
                chunk.rows.clone().try_for_each(|y| put(y, &room.values))
            })?;
        };
        let stored = file.get(offset..).unwrap_or_default();
        let stored = &stored[..len.min(stored.len())];
        let needed = chunk.rows.end.saturating_mul(row_bytes);
        let shape =
            Shape { width: self.chunk_width, depth: self.depth, most_pixels: self.most_chunk_pixels() };
        let working = match self.compression {
            Compression::None if stored.len() < needed => return Err(damaged("it ends among its pixels")),
            Compression::None => 0,
            _ => needed.saturating_add(self.compression.working_bytes(file, stored, shape)?),
        };
        let reversed = if self.is_reversed { stored.len() } else { 0 };

        with_memory(working.saturating_add(row_room + reversed).min(isize::MAX as usize), || {
            let mut stored = Cow::Borrowed(stored);
            if self.is_reversed {
                stored.to_mut().iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            }
            let mut rows = &*stored;
            if !matches!(self.compression, Compression::None) {
                if room.rows.len() < needed {
                    room.rows = zeroed(needed)?;
                }
                let out = &mut room.rows[..needed];
                without_panic("TIFF", || self.compression.expand(file, &stored, shape, out))??;
                rows = &room.rows;
            }
            chunk.rows.clone().try_for_each(|y| {
                let row = &rows[y * row_bytes..][..row_bytes];
                put(y, self.predictor.values(self.packing, row, count, self.depth, &mut room.values))
            })
        })?
    }
}

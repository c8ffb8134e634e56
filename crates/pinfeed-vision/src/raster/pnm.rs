//! The values of a PGM, PPM or PAM file. Its decoder would stretch them from their stated maximum to the type's.

use std::io::Cursor;

use ::image::ImageDecoder;
use ::image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use pinfeed_core::{BoxError, DType};

use crate::decode::{Canvas, Packing, damaged};

const CUT: &str = "it ends among its pixels";

#[derive(Clone, Copy)]
pub struct Pnm {
    pub packing: Packing,
    pub channels: usize,
    height: usize,
    /// The values in a row.
    count: usize,
    /// Where the first is.
    start: usize,
    is_text: bool,
}

impl Pnm {
    /// `None` for a bitmap, which has no levels.
    pub fn of(file: &[u8]) -> Result<Option<Self>, BoxError> {
        let decoder = PnmDecoder::new(Cursor::new(file)).map_err(|cause| damaged("PNM", cause))?;
        let channels = usize::from(decoder.color_type().channel_count());
        let (rest, header) = decoder.into_inner();
        let pnm = Self {
            packing: Packing::unsigned(if header.maximal_sample() > 255 { 16 } else { 8 }, true),
            channels,
            height: header.height() as usize,
            count: header.width() as usize * channels,
            start: rest.position() as usize,
            is_text: header.subtype().sample_encoding() == SampleEncoding::Ascii,
        };
        Ok((!matches!(header.subtype(), PnmSubtype::Bitmap(_))).then_some(pnm))
    }

    pub fn read(&self, file: &[u8], canvas: &mut Canvas<'_>) -> Result<(), BoxError> {
        let stored = &file[self.start..];
        if self.is_text {
            return self.read_text(stored, canvas);
        }
        let (row_bytes, rect, mut room) = (self.packing.row_bytes(self.count), canvas.rect(), Vec::new());
        let rows = stored.get(..self.height * row_bytes).ok_or_else(|| damaged("PNM", CUT))?;
        let skipped = self.packing.row_bytes(rect.x.start * self.channels);
        rect.y.clone().try_for_each(|y| {
            let values = self.packing.values(
                &rows[y * row_bytes + skipped..],
                rect.x.len() * self.channels,
                &mut room,
            );
            canvas.put(y, rect.x.start, 0..self.channels, values)
        })
    }

    fn read_text(&self, text: &[u8], canvas: &mut Canvas<'_>) -> Result<(), BoxError> {
        let mut words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let mut row = Vec::new();
        for y in 0..self.height {
            row.clear();
            for _ in 0..self.count {
                let word = str::from_utf8(words.next().ok_or_else(|| damaged("PNM", CUT))?).unwrap_or("?");
                let parsed = match self.packing.dtype {
                    DType::U8 => word.parse().map(|value| row.push(value)),
                    _ => word.parse().map(|value: u16| row.extend(value.to_ne_bytes())),
                };
                parsed.map_err(|cause| damaged("PNM", cause))?;
            }
            if canvas.rect().y.contains(&y) {
                canvas.put(y, 0, 0..self.channels, &row)?;
            }
        }
        Ok(())
    }
}

//! Black and white rows in the codes of fax machines.

use hayro_ccitt::{DecodeSettings, Decoder, DecoderContext, EncodingMode};
use pinfeed_core::BoxError;

use super::tags::damaged;

pub struct Fax {
    pub encoding: EncodingMode,
    /// Whether each row's codes start at a whole byte.
    pub are_rows_aligned: bool,
}

impl Fax {
    /// Sets `rows` to a bit for each pixel, which is 1 in the runs that the codes call black.
    pub fn expand(&self, stored: &[u8], width: usize, rows: &mut [u8]) -> Result<(), BoxError> {
        let (row_bytes, height) = (width.div_ceil(8), rows.len() / width.div_ceil(8));
        let settings = DecodeSettings {
            columns: width as u32,
            rows: height as u32,
            end_of_block: true,
            end_of_line: false,
            rows_are_byte_aligned: self.are_rows_aligned,
            encoding: self.encoding,
            invert_black: false,
        };
        rows.fill(0);
        let mut bits = Bits { rows, row_bytes, y: 0, x: 0 };
        hayro_ccitt::decode(stored, &mut bits, &mut DecoderContext::new(settings)).map_err(damaged)?;
        if bits.y < height {
            return Err(damaged(format!("a strip or tile ends after {} rows", bits.y)));
        }
        Ok(())
    }
}

/// Rows of zeros, and the place of the next pixel.
struct Bits<'a> {
    rows: &'a mut [u8],
    row_bytes: usize,
    y: usize,
    x: usize,
}

impl Decoder for Bits<'_> {
    fn push_pixel(&mut self, is_white: bool) {
        self.rows[self.y * self.row_bytes + self.x / 8] |= u8::from(!is_white) << (7 - self.x % 8);
        self.x += 1;
    }

    fn push_pixel_chunk(&mut self, is_white: bool, bytes: u32) {
        if !is_white {
            self.rows[self.y * self.row_bytes + self.x / 8..][..bytes as usize].fill(u8::MAX);
        }
        self.x += 8 * bytes as usize;
    }

    fn next_line(&mut self) {
        (self.y, self.x) = (self.y + 1, 0);
    }
}

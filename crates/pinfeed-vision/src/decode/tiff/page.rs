//! One picture of a TIFF, as far as its tags tell.

use pinfeed_core::{BoxError, DType};

use super::compression::Compression;
use super::predictor::Predictor;
use super::tags::{self, Tags, damaged, unread};
use crate::decode::directory::Field;
use crate::decode::packing::Packing;
use crate::geometry::check_sides;

/// The most bands of a page, and of all pages together.
pub(super) const MAX_BANDS: usize = 65_535;

/// What a strip or a tile may have beyond twice the picture's pixels, as a tile can be larger than a small picture.
const SPARE_PIXELS: usize = 4096 * 4096;

pub struct Page {
    pub height: usize,
    pub width: usize,
    pub bands: usize,
    pub packing: Packing,
    /// The bands side by side in a chunk: all, or 1 if each has chunks of its own.
    pub(super) depth: usize,
    /// No more than the picture's.
    pub(super) chunk_height: usize,
    pub(super) chunk_width: usize,
    /// Each has a value for every chunk. Without compression, lengths may be missing.
    pub(super) offsets: Field,
    pub(super) lengths: Option<Field>,
    pub(super) compression: Compression,
    /// Whether each stored byte has its lowest bit first.
    pub(super) is_reversed: bool,
    pub(super) predictor: Predictor,
    /// The value of the chunks that a sparse file leaves out.
    pub(super) no_data: f64,
}

impl Page {
    pub fn first(file: &[u8]) -> Result<Self, BoxError> {
        Self::of(Tags::first(file)?)
    }

    pub(super) fn of(tags: Tags<'_>) -> Result<Self, BoxError> {
        let (height, width) = (tags.size(tags::HEIGHT, None)?, tags.size(tags::WIDTH, None)?);
        check_sides(height, width)?;
        let bands = tags.size(tags::BANDS, Some(1))?;
        if bands > MAX_BANDS {
            return Err(damaged(format!("it claims {bands} bands")));
        }
        let depth = if tags.number(tags::PLANAR)? == Some(2) { 1 } else { bands };
        let packing = packing(tags, bands)?;
        let compression = Compression::of(tags, packing, depth)?;

        let (chunk_height, chunk_width, offsets, lengths) = match tags.field(tags::TILE_OFFSETS)? {
            Some(offsets) => {
                let [height, width] = [tags::TILE_HEIGHT, tags::TILE_WIDTH].map(|tag| tags.size(tag, None));
                (height?, width?, offsets, tags.field(tags::TILE_LENGTHS)?)
            }
            None => {
                let offsets =
                    tags.field(tags::STRIP_OFFSETS)?.ok_or_else(|| damaged("it lists no pixels"))?;
                let rows = tags.size(tags::ROWS_PER_STRIP, Some(height))?;
                (rows, width, offsets, tags.field(tags::STRIP_LENGTHS)?)
            }
        };
        let page = Self {
            height,
            width,
            bands,
            packing,
            depth,
            chunk_height: chunk_height.min(height),
            chunk_width,
            offsets,
            lengths,
            is_reversed: tags.number(tags::FILL_ORDER)? == Some(2)
                && !matches!(compression, Compression::Jpeg(_)),
            predictor: if compression.takes_predictor() {
                Predictor::of(tags, packing)?
            } else {
                Predictor::None
            },
            compression,
            no_data: no_data(tags).unwrap_or(0.0),
        };
        match page.check_chunks() {
            Ok(()) => Ok(page),
            // A volume has more chunks than a picture, and is not damaged.
            Err(damage) => tags.check_is_flat().and(Err(damage)),
        }
    }

    fn check_chunks(&self) -> Result<(), BoxError> {
        if self.chunk_height * self.chunk_width > self.most_chunk_pixels() {
            let (pixels, width) = (self.height * self.width, self.chunk_width);
            return Err(damaged(format!("it has {pixels} pixels, and tiles that are {width} wide")));
        }
        let listed = match self.lengths {
            Some(lengths) => lengths.count.min(self.offsets.count),
            None if matches!(self.compression, Compression::None) => self.offsets.count,
            None => 0,
        };
        if listed != self.chunk_count() {
            return Err(damaged(format!(
                "it lists {listed} strips or tiles, and needs {}",
                self.chunk_count()
            )));
        }
        Ok(())
    }

    pub(super) fn most_chunk_pixels(&self) -> usize {
        2 * self.height * self.width + SPARE_PIXELS
    }

    /// The chunks down the picture, and across it.
    pub(super) fn grid(&self) -> (usize, usize) {
        (self.height.div_ceil(self.chunk_height), self.width.div_ceil(self.chunk_width))
    }

    pub(super) fn chunk_count(&self) -> usize {
        let (down, across) = self.grid();
        down * across * (self.bands / self.depth)
    }

    /// The bytes of one row of a chunk.
    pub(super) fn row_bytes(&self) -> usize {
        self.packing.row_bytes(self.chunk_width * self.depth)
    }

    /// Where the chunk starts and how long it is, unless a sparse file leaves it out.
    pub(super) fn extent(&self, file: &[u8], chunk: usize) -> Result<Option<(usize, usize)>, BoxError> {
        let value =
            |field: Field| field.value(file, chunk).ok_or_else(|| damaged("its offsets are no numbers"));
        let (offset, len) = (value(self.offsets)?, self.lengths.map(value).transpose()?);
        Ok(match len {
            Some(0) if offset == 0 => None,
            Some(len) if !matches!(self.compression, Compression::None) => Some((offset, len)),
            // Writers are careless with a length that follows from the size.
            _ => {
                let (down, across) = self.grid();
                let rows = self.chunk_height.min(self.height - chunk / across % down * self.chunk_height);
                Some((offset, rows.saturating_mul(self.row_bytes())))
            }
        })
    }
}

fn no_data(tags: Tags<'_>) -> Option<f64> {
    // The lowest f64, with all its digits, fits.
    let text = tags.bytes(tags::NO_DATA).ok()?.filter(|text| text.len() < 400)?;
    str::from_utf8(text).ok()?.trim_matches(['\0', ' ']).parse().ok()
}

fn packing(tags: Tags<'_>, bands: usize) -> Result<Packing, BoxError> {
    const CURE: &str = "with integers or floats of 8, 16, 32 or 64 bits";
    if !(tags.is_uniform(tags::BITS, bands)? && tags.is_uniform(tags::SAMPLE_FORMAT, bands)?) {
        return Err(unread("has bands of different types", CURE));
    }
    let (bits, is_big_endian) = (tags.size(tags::BITS, Some(1))?, tags.0.is_big_endian);
    let dtype = match (tags.number(tags::SAMPLE_FORMAT)?.unwrap_or(1), bits) {
        // Writers disagree on the order of three bytes.
        (1 | 4, ..=23 | 25..=32 | 64) => Packing::unsigned(bits, is_big_endian).dtype,
        (2, 8) => DType::I8,
        (2, 16) => DType::I16,
        (2, 32) => DType::I32,
        (2, 64) => DType::I64,
        (3, 16) => DType::F16,
        (3, 32) => DType::F32,
        (3, 64) => DType::F64,
        (5 | 6, _) => return Err(unread("holds complex numbers", CURE)),
        (format, _) => {
            return Err(unread(format!("has values of {bits} bits in sample format {format}"), CURE));
        }
    };
    Ok(Packing { dtype, bits, is_big_endian })
}

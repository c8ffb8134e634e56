//! One picture of a TIFF, as far as its tags tell.

use pinfeed_core::{BoxError, DType};

use super::compression::Compression;
use super::predictor::Predictor;
use super::tags::{self, Tags, damaged, unread};
use crate::decode::directory::Field;
use crate::decode::packing::Packing;
use crate::geometry::check_sides;

/// The most bands of a page, and of all pages together.
const MAX_BANDS: usize = 65_535;

/// What a strip or a tile may have beyond twice the picture's pixels, as a tile can be larger than a small picture.
const SPARE_PIXELS: usize = 4096 * 4096;

/// The bits of [`tags::SUBFILE_TYPE`] for a smaller copy of another page, and for its transparency.
const OVERVIEW_OR_MASK: usize = 0b101;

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

    /// The first page, and the later ones of its size, type and bands. A microscope has one for each channel.
    ///
    /// It is an error if the file ends before any of their chunks.
    pub fn stack(file: &[u8]) -> Result<Vec<Self>, BoxError> {
        let mut tags = Tags::first(file)?;
        let (mut pages, mut unspent) = (vec![Self::of(tags)?], file.len());
        // A sound file has room for all that it lists, and any other is not followed for long.
        let mut spend = |bytes: usize| {
            unspent = unspent.checked_sub(bytes).ok_or_else(|| damaged("its pages overlap"))?;
            Ok::<_, BoxError>(())
        };
        while let Some(next) = tags.next()? {
            tags = next;
            spend(tags.0.field_bytes() + 1)?;
            let first = &pages[0];
            if tags.number(tags::SUBFILE_TYPE)?.unwrap_or(0) & OVERVIEW_OR_MASK > 0
                || (tags.number(tags::HEIGHT)?, tags.number(tags::WIDTH)?)
                    != (Some(first.height), Some(first.width))
            {
                continue;
            }
            let page = Self::of(tags)?;
            if (page.packing.dtype, page.bands) == (first.packing.dtype, first.bands) {
                spend(page.chunk_count() + page.bands)?;
                pages.push(page);
            }
            if pages.len() * pages[0].bands > MAX_BANDS {
                return Err(format!("the TIFF's pages have more than {MAX_BANDS} bands between them").into());
            }
        }
        pages.iter().try_for_each(|page| page.check_is_whole(file))?;
        Ok(pages)
    }

    pub(super) fn of(tags: Tags<'_>) -> Result<Self, BoxError> {
        let (height, width) = (tags.size(tags::HEIGHT, None)?, tags.size(tags::WIDTH, None)?);
        check_sides(height, width)?;
        let bands = tags.size(tags::BANDS, Some(1))?;
        if bands > MAX_BANDS {
            return Err(damaged(format!("it claims {bands} bands")));
        }
        let depth = if tags.number(tags::PLANAR)? == Some(2) { 1 } else { bands };
        let packing = packing(tags)?;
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
        let no_data = tags.bytes(tags::NO_DATA).ok().flatten().and_then(|text| str::from_utf8(text).ok());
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
            compression,
            predictor: Predictor::of(tags, packing)?,
            no_data: no_data.and_then(|text| text.trim_matches(['\0', ' ']).parse().ok()).unwrap_or(0.0),
        };
        page.check_chunks().map(|()| page)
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

    /// So that a cut file is an error whichever chunks are read.
    fn check_is_whole(&self, file: &[u8]) -> Result<(), BoxError> {
        for chunk in 0..self.chunk_count() {
            if self.extent(file, chunk)?.is_some_and(|(offset, len)| offset.saturating_add(len) > file.len())
            {
                return Err(damaged("it ends among its pixels"));
            }
        }
        Ok(())
    }
}

fn packing(tags: Tags<'_>) -> Result<Packing, BoxError> {
    const CURE: &str = "with integers or floats of 8, 16, 32 or 64 bits";
    if !(tags.is_uniform(tags::BITS)? && tags.is_uniform(tags::SAMPLE_FORMAT)?) {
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

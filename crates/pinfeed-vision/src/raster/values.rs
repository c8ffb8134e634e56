//! Where a raster's values come from, as far as its header tells.

use pinfeed_core::internal::{SingleColumn, StoredRow};
use pinfeed_core::{BoxError, DType, Error, ErrorKind, Result, Scratch};
use pinfeed_files::{AnyRow, zeroed};

use super::png;
use super::pnm::Pnm;
use crate::Image;
use crate::decode::{Canvas, Content, PixelSource, TiffPage};
use crate::geometry::Rect;
use crate::memory::with_memory;

pub struct Values {
    pub dtype: DType,
    pub channels: usize,
    /// It has their size, holds their file if they have one, and names that in errors.
    origin: Image,
    storage: Stored,
}

enum Stored {
    /// Alike in size, type and bands.
    Tiff(Vec<TiffPage>),
    Png,
    Pnm(Pnm),
    /// The pixels of the origin.
    Pixels,
    Row {
        row: AnyRow,
        is_channels_last: bool,
    },
}

impl Values {
    pub fn of_image(image: &Image) -> Result<Self> {
        let origin = image.clone();
        let (storage, dtype, channels) = Self::header(image.source()).map_err(|cause| error(image, cause))?;
        Ok(Self { dtype, channels, origin, storage })
    }

    fn header(source: &PixelSource) -> Result<(Stored, DType, usize), BoxError> {
        let pixels = (Stored::Pixels, DType::U8, source.channels());
        let file = match &source.content {
            Content::File(file) => file.bytes(),
            Content::Cached { .. } if matches!(source.format(), "TIFF" | "PNG" | "PNM") => {
                return Err(
                    "the loader's cache holds only its RGB; use `Raster::open`, or leave out `cache`".into(),
                );
            }
            _ => return Ok(pixels),
        };
        Ok(match source.format() {
            "TIFF" => {
                let pages = TiffPage::stack(file)?;
                let (dtype, channels) = (pages[0].packing.dtype, pages.len() * pages[0].bands);
                (Stored::Tiff(pages), dtype, channels)
            }
            "PNG" => png::header(file).map(|(packing, channels)| (Stored::Png, packing.dtype, channels))?,
            "PNM" => Pnm::of(file)?.map_or(pixels, |pnm| (Stored::Pnm(pnm), pnm.packing.dtype, pnm.channels)),
            _ => pixels,
        })
    }

    pub fn of_row(row: AnyRow, is_channels_last: bool) -> Result<Self, String> {
        let (height, width, channels) = match *row.shape() {
            [height, width] => (height, width, 1),
            [height, width, channels] if is_channels_last && channels > 0 => (height, width, channels),
            [channels, height, width] if !is_channels_last && channels > 0 => (height, width, channels),
            ref shape => {
                return Err(format!(
                    "a row of shape {shape:?} is not a raster, which is [height, width], or has channels before \
                     or after them"
                ));
            }
        };
        let origin = Image::new(PixelSource::black(height, width)?);
        Ok(Self { dtype: row.dtype(), channels, origin, storage: Stored::Row { row, is_channels_last } })
    }

    /// The height and the width.
    pub fn size(&self) -> (usize, usize) {
        (self.origin.source().height(), self.origin.source().width())
    }

    /// An image of their size, with no transforms.
    pub fn whole(&self) -> Image {
        Image::new(self.origin.source().clone())
    }

    /// Puts on `canvas` what it shows, which is something.
    pub fn read(&self, canvas: &mut Canvas<'_>, scratch: &mut Scratch) -> Result<(), BoxError> {
        let file = self.origin.source().file().map_or(&[][..], |file| file.bytes());
        match &self.storage {
            Stored::Tiff(pages) => pages
                .iter()
                .enumerate()
                .try_for_each(|(place, page)| page.read(file, place * page.bands, canvas)),
            Stored::Png => png::read(file, canvas),
            Stored::Pnm(pnm) => pnm.read(file, canvas),
            Stored::Pixels => self.read_pixels(canvas, scratch),
            Stored::Row { row, is_channels_last } => self.read_row(row, *is_channels_last, canvas, scratch),
        }
    }

    fn read_pixels(&self, canvas: &mut Canvas<'_>, scratch: &mut Scratch) -> Result<(), BoxError> {
        let Rect { x, y } = canvas.rect();
        let part = self.whole().crop(y.start as i64, x.start as i64, y.len(), x.len());
        let pixels = written(&part, y.len() * x.len() * self.channels, scratch)?;
        let mut rows = y.zip(pixels.chunks_exact(x.len() * self.channels));
        rows.try_for_each(|(y, row)| canvas.put(y, x.start, 0..self.channels, row))
    }

    fn read_row(
        &self,
        row: &AnyRow,
        is_channels_last: bool,
        canvas: &mut Canvas<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), BoxError> {
        let ((height, width), size) = (self.size(), self.dtype.size());
        let cast;
        let values = match row.stored_row()? {
            Some(StoredRow::Values { bytes, dtype, .. }) if dtype == self.dtype => bytes,
            _ => {
                cast = written(row, height * width * self.channels * size, scratch)?;
                &cast
            }
        };
        let depth = if is_channels_last { self.channels } else { 1 };
        let line = width * depth * size;
        for (plane, values) in values.chunks_exact(height * line).enumerate() {
            for y in canvas.rect().y {
                canvas.put(y, 0, plane..plane + depth, &values[y * line..][..line])?;
            }
        }
        Ok(())
    }

    /// Has `cause` name their file, unless it is one of our errors, which is complete.
    pub fn blame(&self, cause: BoxError) -> BoxError {
        if cause.is::<Error>() { cause } else { self.origin.blame(cause) }
    }

    pub fn error(&self, cause: BoxError) -> Error {
        error(&self.origin, cause)
    }
}

fn error(origin: &Image, cause: BoxError) -> Error {
    match cause.downcast().or_else(|cause| origin.blame(cause).downcast()) {
        Ok(error) => *error,
        Err(cause) => Error::new(ErrorKind::Sample, cause),
    }
}

/// The `len` bytes that a sample would write to its batch.
fn written(sample: &impl SingleColumn, len: usize, scratch: &mut Scratch) -> Result<Vec<u8>, BoxError> {
    let mut bytes = with_memory(len, || zeroed(len))??;
    sample.write_row(&mut bytes, scratch).map(|()| bytes)
}

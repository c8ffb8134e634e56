//! Where an image's pixels come from, as far as its header tells.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pinfeed_core::BoxError;
use pinfeed_files::{Bytes, identify_impostor};
use pinfeed_jpeg::Jpeg;

use super::library::LibraryFormat;
use super::orientation::exif_orientation;
use crate::geometry::check_sides;
use crate::pixels;

/// Raw pixels up to this size are asked into the cache as soon as their image is made. A worker makes
/// a run of such small samples before it writes them, which hides the wait for memory.
const PREFETCHED_BYTES: usize = 8 << 10;

/// How raw pixels lie in memory, a byte a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelLayout {
    /// `[height, width]`. The image has one channel.
    Gray,
    /// `[height, width, 3]`.
    Rgb,
    /// `[3, height, width]`: all red values, then all green, then all blue.
    PlanarRgb,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Raw(PixelLayout),
    Jpeg,
    Library(LibraryFormat),
}

/// A file's content or raw pixels, with sides that pass [`check_sides`].
#[derive(Clone)]
pub struct PixelSource {
    pub bytes: Bytes,
    pub encoding: Encoding,
    /// The pixels that its views read between them, once it has any.
    read_by_views: Option<Arc<AtomicUsize>>,
    height: u32,
    width: u32,
}

impl PixelSource {
    pub fn encoded(bytes: Bytes) -> Result<Self, BoxError> {
        let (encoding, (width, height)) = if bytes.starts_with(b"\xff\xd8") {
            let jpeg = Jpeg::parse(&bytes)?;
            (Encoding::Jpeg, (jpeg.width(), jpeg.height()))
        } else if let Some(format) = LibraryFormat::of(&bytes) {
            (Encoding::Library(format), format.width_and_height(&bytes)?)
        } else {
            let unknown = "the file is not a JPEG, PNG, WebP, BMP, GIF, TIFF or PNM image";
            return Err(identify_impostor(&bytes).unwrap_or(unknown).into());
        };
        check_sides(height as usize, width as usize)?;
        Ok(Self { bytes, encoding, read_by_views: None, height, width })
    }

    #[inline]
    pub fn raw(bytes: Bytes, height: usize, width: usize, layout: PixelLayout) -> Result<Self, BoxError> {
        check_sides(height, width)?;
        let source = Self {
            bytes,
            encoding: Encoding::Raw(layout),
            read_by_views: None,
            height: height as u32,
            width: width as u32,
        };
        let (needed, given) = (height * width * source.channels(), source.bytes.len());
        if needed != given {
            return Err(format!(
                "{height} rows of {width} {layout:?} pixels take {needed} bytes, not {given}"
            )
            .into());
        }
        if given <= PREFETCHED_BYTES {
            pixels::prefetch(&source.bytes);
        }
        Ok(source)
    }

    #[inline]
    pub fn height(&self) -> usize {
        self.height as usize
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.width as usize
    }

    #[inline]
    pub fn channels(&self) -> usize {
        if self.encoding == Encoding::Raw(PixelLayout::Gray) { 1 } else { 3 }
    }

    /// Has the clones of this source count what they read.
    pub fn share_between_views(&mut self) {
        let seeks =
            self.encoding == Encoding::Jpeg && Jpeg::parse(&self.bytes).is_ok_and(|jpeg| jpeg.is_supported());
        // Any other file is decoded whole for each view, however little of it that reads.
        let read = if seeks { 0 } else { self.height() * self.width() };
        self.read_by_views.get_or_insert_with(|| Arc::new(read.into()));
    }

    /// Notes that a view will read as many pixels as `count` gives.
    #[inline]
    pub fn will_read(&self, count: impl FnOnce() -> usize) {
        if let Some(read) = &self.read_by_views {
            read.fetch_add(count(), Ordering::Relaxed);
        }
    }

    /// Whether one decoding of the whole picture is less work than one of each view's region.
    pub fn is_best_decoded_once(&self) -> bool {
        self.read_by_views
            .as_ref()
            .is_some_and(|read| read.load(Ordering::Relaxed) > self.height() * self.width())
    }

    /// From 1, which is upright, to 8. Metadata that is absent or damaged says nothing, which is 1.
    pub fn exif_orientation(&self) -> u8 {
        let orientation = match self.encoding {
            Encoding::Raw(_) => None,
            Encoding::Jpeg => Jpeg::parse(&self.bytes).ok().and_then(|jpeg| exif_orientation(jpeg.exif()?)),
            Encoding::Library(format) => format.orientation(&self.bytes),
        };
        orientation.unwrap_or(1)
    }
}

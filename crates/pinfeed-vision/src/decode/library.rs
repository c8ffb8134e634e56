//! Whole pictures from other crates' decoders: every format but JPEG.

use std::io::Cursor;

use ::image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use pinfeed_core::BoxError;

use super::failure::{CURE, damaged, without_panic};
use super::{directory, png, tiff, webp};
use crate::memory::with_memory;

/// What a decoder may allocate beyond what the picture's size suggests, as for a GIF's frame that passes its edges.
const SPARE_BYTES: usize = 64 << 20;

/// Another crate in the program may enable more formats, which must not change what we accept.
const FORMATS: [(ImageFormat, &str); 7] = {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
    [(Jpeg, "JPEG"), (Bmp, "BMP"), (Gif, "GIF"), (Png, "PNG"), (Pnm, "PNM"), (Tiff, "TIFF"), (WebP, "WebP")]
};

/// How a BigTIFF starts. The `image` crate does not recognise one.
const BIG_TIFF: [&[u8]; 2] = [b"II+\0", b"MM\0+"];

/// A file's format, as its place in [`FORMATS`]. The `image` crate decodes all but JPEG and TIFF.
#[derive(Clone, Copy, PartialEq)]
pub struct Format(pub u8);

impl Format {
    pub const JPEG: Self = Self(0);
    pub const PNG: Self = Self(3);
    #[cfg(feature = "libwebp")]
    pub const WEBP: Self = Self(6);

    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(b"\xff\xd8") {
            return Some(Self::JPEG);
        }
        let is_big_tiff = BIG_TIFF.iter().any(|start| bytes.starts_with(start));
        let format = if is_big_tiff { ImageFormat::Tiff } else { ::image::guess_format(bytes).ok()? };
        FORMATS.iter().position(|&(known, _)| known == format).map(|place| Self(place as u8))
    }

    pub fn name(self) -> &'static str {
        FORMATS[usize::from(self.0)].1
    }

    fn kind(self) -> ImageFormat {
        FORMATS[usize::from(self.0)].0
    }

    pub fn width_and_height(self, bytes: &[u8]) -> Result<(u32, u32), BoxError> {
        match self.kind() {
            ImageFormat::Tiff => tiff::Page::first(bytes).map(|page| (page.width as u32, page.height as u32)),
            _ => Ok(self.open(bytes)?.dimensions()),
        }
    }

    pub fn orientation(self, bytes: &[u8]) -> Option<u8> {
        directory::orientation(match self.kind() {
            ImageFormat::Png => png::exif(bytes)?,
            ImageFormat::Tiff => bytes,
            ImageFormat::WebP => webp::exif(bytes)?,
            _ => return None,
        })
    }

    /// The RGB of a file whose header promises `pixels`.
    pub fn decode(self, bytes: &[u8], pixels: usize) -> Result<Vec<u8>, BoxError> {
        if self.kind() == ImageFormat::Tiff {
            return tiff::rgb(bytes);
        }
        let bytes: &[u8] = &if self == Self::PNG { png::with_end(bytes) } else { bytes.into() };
        let mut decoder = self.open(bytes)?;
        let stored = decoder.total_bytes() as usize;
        let converted = if decoder.color_type() == ColorType::Rgb8 { 0 } else { 3 * pixels };
        let working = match self.kind() {
            ImageFormat::Gif => stored,
            // An animation's frame, its alpha and its canvas.
            ImageFormat::WebP => self.checked(|| webp::check_frames(bytes, pixels)).map(|()| 12 * pixels)?,
            _ => 0,
        };
        let decode = || {
            decoder.set_limits(limits(SPARE_BYTES + working + bytes.len()))?;
            Ok(DynamicImage::from_decoder(decoder)?.into_rgb8().into_raw())
        };
        with_memory(stored + converted + working, || self.run(decode))?
    }

    /// Reads the header.
    fn open(self, bytes: &[u8]) -> Result<impl ImageDecoder, BoxError> {
        let mut reader = ImageReader::with_format(Cursor::new(bytes), self.kind());
        // A PNG's decoder keeps this limit for good, and passes over an ICC profile that inflates past it.
        reader.limits(limits(png::allowed_for_metadata(bytes)));
        self.run(|| reader.into_decoder())
    }

    /// Takes any failure of `check` for damage.
    pub fn checked<T>(self, check: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
        let name = self.name();
        without_panic(name, check)?.map_err(|cause| damaged(name, cause))
    }

    fn run<T>(self, read: impl FnOnce() -> Result<T, ImageError>) -> Result<T, BoxError> {
        let name = self.name();
        without_panic(name, read)?.map_err(|error| match error {
            ImageError::Unsupported(_) => format!("the {name} cannot be decoded: {error}; {CURE}").into(),
            ImageError::Limits(_) => format!("the {name} cannot be decoded: {error}").into(),
            _ => damaged(name, error),
        })
    }
}

fn limits(bytes: usize) -> Limits {
    let mut limits = Limits::default();
    limits.max_alloc = Some(bytes as u64);
    limits
}

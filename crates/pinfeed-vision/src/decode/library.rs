//! Whole pictures from other crates' decoders: every format but JPEG, and the rarer kinds of JPEG.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ::image::error::UnsupportedErrorKind;
use ::image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use pinfeed_core::BoxError;
use pinfeed_jpeg::{Jpeg, check_and_tidy};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{exif, tiff, webp};
use crate::memory::with_memory;

/// What metadata may inflate to, beyond a few times its file. A PNG's row counts among it.
const METADATA_BYTES: usize = 16 << 20;

/// What a decoder may allocate beyond what the picture's size suggests, as for a GIF's frame that passes its edges.
const SPARE_BYTES: usize = 64 << 20;

/// Each block of the fullest component takes a bit at least, and covers at most 16 pixels square.
const MOST_JPEG_PIXELS_A_BYTE: usize = 8 * 16 * 16;

/// Another crate in the program may enable more formats, which must not change what we accept.
const FORMATS: [(ImageFormat, &str); 7] = {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
    [(Jpeg, "JPEG"), (Bmp, "BMP"), (Gif, "GIF"), (Png, "PNG"), (Pnm, "PNM"), (Tiff, "TIFF"), (WebP, "WebP")]
};

/// How a BigTIFF starts. The `image` crate decodes one, but does not recognise it.
const BIG_TIFF: [&[u8]; 2] = [b"II+\0", b"MM\0+"];

const CURE: &str = "save it again as an 8-bit RGB PNG or JPEG";

/// A file's format, as its place in [`FORMATS`]. The `image` crate decodes all but JPEG.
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
        Ok(self.open(bytes)?.dimensions())
    }

    pub fn orientation(self, bytes: &[u8]) -> Option<u8> {
        match self.kind() {
            ImageFormat::Tiff => exif::orientation(bytes),
            ImageFormat::WebP => exif::orientation(webp::exif(bytes)?),
            _ => exif::orientation(&self.open(bytes).ok()?.exif_metadata().ok()??),
        }
    }

    /// The RGB of a file whose header promises `pixels`.
    pub fn decode(self, bytes: &[u8], pixels: usize) -> Result<Vec<u8>, BoxError> {
        let mut decoder = self.open(bytes)?;
        let stored = decoder.total_bytes() as usize;
        let converted = if decoder.color_type() == ColorType::Rgb8 { 0 } else { 3 * pixels };
        let working = match self.kind() {
            ImageFormat::Gif => stored,
            // All of it once more, as CMYK at worst.
            ImageFormat::Tiff => stored / 3 * 4 + self.checked(|| tiff::chunk_bytes(bytes, pixels))?,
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
        if self.kind() == ImageFormat::Tiff {
            self.checked(|| tiff::check_header(bytes))?;
        }
        let mut reader = ImageReader::with_format(Cursor::new(bytes), self.kind());
        // A PNG's decoder keeps this limit for good, and passes over an ICC profile that inflates past it.
        reader.limits(limits(allowed_for_metadata(bytes)));
        self.run(|| reader.into_decoder())
    }

    /// Takes any failure of `check` for damage.
    pub fn checked<T>(self, check: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
        let name = self.name();
        without_panic(name, check)?
            .map_err(|cause| format!("the {name} is cut short or damaged: {cause}").into())
    }

    fn run<T>(self, read: impl FnOnce() -> Result<T, ImageError>) -> Result<T, BoxError> {
        let name = self.name();
        without_panic(name, read)?.map_err(|error| match error {
            // The decoder's own words for this give only the bits of a pixel.
            ImageError::Unsupported(error)
                if self.kind() == ImageFormat::Tiff
                    && matches!(error.kind(), UnsupportedErrorKind::Color(_)) =>
            {
                let examples = "YCbCr, grey with alpha, or grey of 2, 4 or 32 bits";
                format!("the TIFF has a colour type that cannot be decoded, such as {examples}; {CURE}")
                    .into()
            }
            ImageError::Unsupported(_) => format!("the {name} cannot be decoded: {error}; {CURE}").into(),
            ImageError::Limits(_) => format!("the {name} cannot be decoded: {error}").into(),
            _ => format!("the {name} is cut short or damaged: {error}").into(),
        })
    }
}

pub fn allowed_for_metadata(file: &[u8]) -> usize {
    METADATA_BYTES + 3 * file.len()
}

fn limits(bytes: usize) -> Limits {
    let mut limits = Limits::default();
    limits.max_alloc = Some(bytes as u64);
    limits
}

/// The RGB of a JPEG of any kind. `jpeg` is the header of `bytes`.
pub fn decode_jpeg(jpeg: &Jpeg<'_>, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
    if let Some((across, down)) = jpeg.sampling_factors().find(|&(across, _)| across == 3) {
        return Err(format!("the JPEG's chroma sampling of {across}x{down} cannot be decoded; {CURE}").into());
    }
    let (width, height, len) = (jpeg.width() as usize, jpeg.height() as usize, bytes.len());
    if width * height > MOST_JPEG_PIXELS_A_BYTE * len {
        return Err(
            format!("the JPEG is cut short: {len} bytes cannot hold {width} by {height} pixels").into()
        );
    }
    // The RGB, each component's coefficients, and a tidy copy of the file with a list of its segments.
    let needed = width * height * (3 + 2 * jpeg.sampling_factors().count()) + 9 * len;
    with_memory(needed, || decode_strictly(bytes))?
}

fn decode_strictly(bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
    // Even when strict, the decoder takes an end marker after any scan for the end of the picture.
    let bytes: &[u8] = &check_and_tidy(bytes)?;
    // Unless it is strict, the decoder fills the missing part of a cut file with grey.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        // `check_and_tidy` has set the limit.
        .jpeg_set_max_scans(usize::MAX)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    without_panic("JPEG", || JpegDecoder::new_with_options(ZCursor::new(bytes), options).decode())?.map_err(
        |error| {
            format!("the JPEG is cut short, damaged or of an unknown kind: {}", error.to_string().trim())
                .into()
        },
    )
}

/// A decoder that panics has met a bad file, which a loader may be told to skip. It is no bug of the user's.
fn without_panic<T>(format: &str, decode: impl FnOnce() -> T) -> Result<T, BoxError> {
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|_| format!("the {format} is damaged in a way that made its decoder panic").into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_decoders_panic_is_an_error() {
        let error = super::without_panic::<()>("PNG", || panic!("index out of bounds")).unwrap_err();
        assert!(error.to_string().starts_with("the PNG is damaged"));
    }
}

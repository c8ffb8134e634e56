//! Whole pictures from other crates' decoders: every format but JPEG, and the rarer kinds of JPEG.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ::image::error::UnsupportedErrorKind;
use ::image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use pinfeed_core::BoxError;
use pinfeed_jpeg::{Jpeg, check_and_tidy};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::orientation::exif_orientation;

/// What a decoder may allocate besides the picture, for metadata that a small file can inflate.
const SPARE_BYTES: u64 = 64 << 20;

/// Four channels of f32, twice: as the file has them, and as they are handed over.
const MOST_BYTES_A_PIXEL: u64 = 32;

/// How a BigTIFF starts. The `image` crate decodes one, but does not recognise it.
const BIG_TIFF: [&[u8]; 2] = [b"II+\0", b"MM\0+"];

const CURE: &str = "save it again as an 8-bit RGB PNG or JPEG";

/// A format that the `image` crate decodes.
#[derive(Clone, Copy, PartialEq)]
pub struct LibraryFormat(ImageFormat);

impl LibraryFormat {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        use ImageFormat::{Bmp, Gif, Png, Pnm, Tiff, WebP};
        if BIG_TIFF.iter().any(|start| bytes.starts_with(start)) {
            return Some(Self(Tiff));
        }
        // Another crate in the program may enable more formats, which must not change what we accept.
        let format = ::image::guess_format(bytes).ok()?;
        matches!(format, Bmp | Gif | Png | Pnm | Tiff | WebP).then_some(Self(format))
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            ImageFormat::Bmp => "BMP",
            ImageFormat::Gif => "GIF",
            ImageFormat::Png => "PNG",
            ImageFormat::Tiff => "TIFF",
            ImageFormat::WebP => "WebP",
            _ => "PNM",
        }
    }

    pub fn width_and_height(self, bytes: &[u8]) -> Result<(u32, u32), BoxError> {
        self.read(bytes, Limits::default(), ImageReader::into_dimensions)
    }

    pub fn orientation(self, bytes: &[u8]) -> Option<u8> {
        let orientation = self.read(bytes, Limits::default(), |reader| {
            let mut decoder = reader.into_decoder()?;
            Ok(match self.0 {
                ImageFormat::Tiff => Some(decoder.orientation()?.to_exif()),
                _ => decoder.exif_metadata()?.and_then(|block| exif_orientation(&block)),
            })
        });
        orientation.ok()?
    }

    /// The RGB of a file whose header promises `pixels`.
    pub fn decode(self, bytes: &[u8], pixels: usize) -> Result<Vec<u8>, BoxError> {
        let mut limits = Limits::default();
        limits.max_alloc = Some(SPARE_BYTES + MOST_BYTES_A_PIXEL * pixels as u64);
        self.read(bytes, limits, |reader| Ok(reader.decode()?.into_rgb8().into_raw()))
    }

    fn read<'a, T>(
        self,
        bytes: &'a [u8],
        limits: Limits,
        read: impl FnOnce(ImageReader<Cursor<&'a [u8]>>) -> Result<T, ImageError>,
    ) -> Result<T, BoxError> {
        let name = self.name();
        let mut reader = ImageReader::with_format(Cursor::new(bytes), self.0);
        reader.limits(limits);
        without_panic(name, || read(reader))?.map_err(|error| match error {
            // The decoder's own words for this give only the bits of a pixel.
            ImageError::Unsupported(error)
                if self.0 == ImageFormat::Tiff && matches!(error.kind(), UnsupportedErrorKind::Color(_)) =>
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

/// The RGB of a JPEG of any kind. `jpeg` is the header of `bytes`.
pub fn decode_jpeg(jpeg: &Jpeg<'_>, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
    if let Some((across, down)) = jpeg.sampling_factors().find(|&(across, _)| across == 3) {
        return Err(format!("the JPEG's chroma sampling of {across}x{down} cannot be decoded; {CURE}").into());
    }
    // Even when strict, the decoder takes an end marker after any scan for the end of the picture.
    let bytes: &[u8] = &check_and_tidy(bytes)?;
    // Unless it is strict, the decoder fills the missing part of a cut file with grey.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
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

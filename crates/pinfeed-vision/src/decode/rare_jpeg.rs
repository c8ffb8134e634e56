//! The JPEGs that `zune-jpeg` decodes whole: the kinds that ours does not read, and those inside a TIFF.

use pinfeed_core::BoxError;
use pinfeed_jpeg::{Jpeg, check_and_tidy};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::failure::{CURE, without_panic};
use crate::memory::with_memory;

/// Each block of the fullest component takes a bit at least, and covers at most 16 pixels square.
const MOST_PIXELS_A_BYTE: usize = 8 * 16 * 16;

/// The RGB of a JPEG of any kind. `jpeg` is the header of `bytes`.
pub fn rgb(jpeg: &Jpeg<'_>, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
    check_kind(jpeg)?;
    if let Some((across, down)) = jpeg.sampling_factors().find(|&(across, _)| across == 3) {
        return Err(format!("the JPEG's chroma sampling of {across}x{down} cannot be decoded; {CURE}").into());
    }
    let (width, height, len) = (jpeg.width() as usize, jpeg.height() as usize, bytes.len());
    if width * height > MOST_PIXELS_A_BYTE * len {
        return Err(
            format!("the JPEG is cut short: {len} bytes cannot hold {width} by {height} pixels").into()
        );
    }
    with_memory(working_bytes(jpeg, len), || decode(bytes, true))?
}

/// Refuses a sound file that the decoder would call damaged.
pub fn check_kind(jpeg: &Jpeg<'_>) -> Result<(), BoxError> {
    let kind = match (jpeg.rare_process(), jpeg.precision()) {
        (Some(process), _) => format!("is {process}"),
        (None, 8) => return Ok(()),
        (None, bits) => format!("has {bits} bits a sample"),
    };
    Err(format!("the JPEG {kind}, which cannot be decoded; {CURE}").into())
}

/// The levels, each component's coefficients, and a tidy copy of the file with a list of its segments.
pub fn working_bytes(jpeg: &Jpeg<'_>, len: usize) -> usize {
    jpeg.width() as usize * jpeg.height() as usize * (4 + 2 * jpeg.sampling_factors().count()) + 9 * len
}

/// The levels as RGB, or else as the components that are stored.
pub fn decode(bytes: &[u8], as_rgb: bool) -> Result<Vec<u8>, BoxError> {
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
    let decode = || -> Result<_, DecodeErrors> {
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers()?;
        if let Some(stored) = decoder.input_colorspace().filter(|_| !as_rgb) {
            decoder.set_options(options.jpeg_set_out_colorspace(stored));
        }
        decoder.decode()
    };
    without_panic("JPEG", decode)?.map_err(|error| {
        format!("the JPEG is cut short, damaged or of an unknown kind: {}", error.to_string().trim()).into()
    })
}

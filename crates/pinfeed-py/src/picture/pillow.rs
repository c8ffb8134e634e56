//! Pillow, for the files that pinfeed refuses or reads otherwise, where a program stands in for one that used it.

use std::path::PathBuf;

use pinfeed::{BoxError, Image, PixelLayout};
use pinfeed_vision::internal::{file_of, is_exact_jpeg, with_pixels};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::interpreter::{self, attach};

pub enum File<'a> {
    Path(PathBuf),
    Content(&'a [u8]),
}

/// The image as Pillow has it: `ours`, where that is the same.
pub fn as_read_by_pillow<'a>(
    ours: Result<Image, BoxError>,
    file: impl FnOnce() -> File<'a>,
) -> Result<Image, BoxError> {
    if ours.as_ref().is_ok_and(is_read_alike) {
        return ours;
    }
    decode(file())?
        .map_or(ours, |(rgb, height, width)| Ok(Image::from_pixels(rgb, height, width, PixelLayout::Rgb)?))
}

/// `image` with Pillow's pixels, after ours have failed with `damage`. Pillow may forgive more.
#[cold]
pub fn mended(image: &Image, damage: BoxError) -> Result<Image, BoxError> {
    let Some(content) = file_of(image) else { return Err(damage) };
    Ok(with_pixels(image, decode(File::Content(content))?.ok_or(damage)?.0)?)
}

/// Only these give Pillow's pixels to the bit. It clips 16-bit grey, turns a TIFF upright, and rounds rare JPEGs
/// in its own way.
fn is_read_alike(image: &Image) -> bool {
    const PNG_DEPTH: usize = 24;
    const ANIMATED: u8 = 2;
    // Only what was read alike can have come from the cache.
    file_of(image).is_none_or(|content| match image.format() {
        "PNG" => content.get(PNG_DEPTH) != Some(&16),
        "WebP" => {
            !(content.get(12..16) == Some(b"VP8X")
                && content.get(20).is_some_and(|flags| flags & ANIMATED > 0))
        }
        _ => is_exact_jpeg(image),
    })
}

/// The RGB, height and width, or `None` if Pillow is not installed.
fn decode(file: File<'_>) -> Result<Option<(Vec<u8>, usize, usize)>, BoxError> {
    let decoded: Option<(PyBackedBytes, _, _)> = attach(|py| {
        let file = match file {
            File::Path(path) => path.as_os_str().into_pyobject(py)?.into_any(),
            File::Content(content) => PyBytes::new(py, content).into_any(),
        };
        interpreter::call(py, "pinfeed._pillow", "decode", (file,))?.extract()
    })?;
    Ok(decoded.map(|(rgb, height, width)| (rgb.to_vec(), height, width)))
}

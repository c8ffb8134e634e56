//! What a caller needs who stands in for another library, and must give that library's pixels.

use std::ops::{Range, RangeInclusive};

use pinfeed_core::{Error, Result, Rng};

use super::{Image, PixelLayout};

/// The content of its file, unless it is of raw pixels or came from a cache.
pub fn file_of(image: &Image) -> Option<&[u8]> {
    image.source.file().map(|file| file.bytes())
}

/// Whether it is a JPEG that our own decoder reads, and so to libjpeg-turbo's pixels.
pub fn is_exact_jpeg(image: &Image) -> bool {
    image.source.file().is_some_and(|file| file.seekable().is_some())
}

/// The same transforms of `rgb`, another decoder's pixels of the same file.
pub fn with_pixels(image: &Image, rgb: Vec<u8>) -> Result<Image> {
    let Image { source, .. } =
        Image::from_pixels(rgb, image.source.height(), image.source.width(), PixelLayout::Rgb)?;
    Ok(Image { source, ..image.clone() })
}

/// The rows and the columns that `random_erasing_with` covers if it erases, unless none of its draws fits.
pub fn erased_part(
    image: &Image,
    scale: RangeInclusive<f64>,
    ratio: RangeInclusive<f64>,
    rng: &mut Rng,
) -> Result<Option<[Range<usize>; 2]>> {
    let rect = super::erase::draw_rect((image.height(), image.width()), 1.0, scale, ratio, rng);
    Ok(rect.map_err(Error::argument)?.map(|rect| [rect.y, rect.x]))
}

//! Supplying a region of a source's pixels: from the cache, by seeking in a JPEG, or by decoding it all.

mod library;
mod orientation;
mod source;

use std::cell::LazyCell;

use pinfeed_core::BoxError;
use pinfeed_jpeg::{Jpeg, Region};
pub use source::{Encoding, PixelLayout, PixelSource};

use crate::extension::{ImageExtension, Key, Lookup, SeekIndex};
use crate::geometry::{Rect, Window};
use crate::pixels::{self, PixelBuffer, View};

/// A worker's means of decoding.
#[derive(Default)]
pub struct Decoder {
    /// Made on first use, as its tables are large.
    jpeg: Option<pinfeed_jpeg::Decoder>,
    decoded: PixelBuffer,
    /// The file whose whole picture is in `decoded`, for its other views.
    held: Option<Key>,
}

impl Decoder {
    /// The pixels in `rect`, which is inside the source and not empty.
    #[inline]
    pub fn region<'a>(
        &'a mut self,
        source: &'a PixelSource,
        rect: &Rect,
        extension: &'a ImageExtension,
    ) -> Result<View<'a>, BoxError> {
        match source.encoding {
            Encoding::Raw(PixelLayout::PlanarRgb) => Ok(self.interleave(source, rect)),
            Encoding::Raw(_) => Ok(whole(source, &source.bytes).crop(rect)),
            Encoding::Jpeg | Encoding::Library(_) => self.decode_or_recall(source, rect, extension),
        }
    }

    /// Takes whole rows, which are one run in each plane.
    fn interleave(&mut self, source: &PixelSource, rect: &Rect) -> View<'_> {
        let (height, width) = (rect.y.len(), source.width());
        let plane = |channel: usize| {
            &source.bytes[(channel * source.height() + rect.y.start) * width..][..height * width]
        };
        self.held = None;
        let rgb = self.decoded.take(3 * height * width);
        pixels::interleave([0, 1, 2].map(plane), rgb);
        View::packed(rgb, height, width, 3).crop(&Rect { x: rect.x.clone(), y: 0..height })
    }

    fn decode_or_recall<'a>(
        &'a mut self,
        source: &PixelSource,
        rect: &Rect,
        extension: &'a ImageExtension,
    ) -> Result<View<'a>, BoxError> {
        let key = LazyCell::new(|| Key::of(&source.bytes));
        let all = Rect::whole(source.height(), source.width());
        if let Some(cache) = extension.cache() {
            if let Some(rgb) = cache.get(*key) {
                return Ok(whole(source, rgb).crop(rect));
            }
            if cache.has_room(3 * all.pixels()) {
                let rgb = self.decode(source, &all, extension.index(), || *key)?;
                cache.insert(*key, rgb);
                return Ok(whole(source, rgb).crop(rect));
            }
        }
        if source.is_best_decoded_once() {
            if self.held != Some(*key) {
                self.decode(source, &all, extension.index(), || *key)?;
                self.held = Some(*key);
            }
            return Ok(whole(source, self.decoded.take(3 * all.pixels())).crop(rect));
        }
        let rgb = self.decode(source, rect, extension.index(), || *key)?;
        Ok(View::packed(rgb, rect.y.len(), rect.x.len(), 3))
    }

    fn decode(
        &mut self,
        source: &PixelSource,
        rect: &Rect,
        index: &SeekIndex,
        key: impl FnOnce() -> Key,
    ) -> Result<&[u8], BoxError> {
        self.held = None;
        let out = self.decoded.take(3 * rect.pixels());
        let rgb = if let Encoding::Library(format) = source.encoding {
            format.decode(&source.bytes, source.height() * source.width())?
        } else {
            let jpeg = Jpeg::parse(&source.bytes)?;
            if jpeg.is_supported() {
                decode_seeking(self.jpeg.get_or_insert_default(), &jpeg, rect, index, key, out)?;
                return Ok(out);
            }
            library::decode_jpeg(&jpeg, &source.bytes)?
        };
        if rgb.len() != 3 * source.height() * source.width() {
            return Err("the image does not have the size that its header gives".into());
        }
        pixels::copy(whole(source, &rgb).crop(rect), &Window::whole(rect.y.len(), rect.x.len()), out);
        Ok(out)
    }
}

/// Entries exist only for files whose whole scan was found sound, and without entries the decoder
/// checks the whole scan. So a damaged file is an error every time, whatever `rect` is.
fn decode_seeking(
    decoder: &mut pinfeed_jpeg::Decoder,
    jpeg: &Jpeg<'_>,
    rect: &Rect,
    index: &SeekIndex,
    key: impl FnOnce() -> Key,
    out: &mut [u8],
) -> Result<(), pinfeed_jpeg::Error> {
    let [x, y, width, height] = [rect.x.start, rect.y.start, rect.x.len(), rect.y.len()].map(|n| n as u32);
    let region = Region { x, y, width, height };
    match index.look_up(key) {
        Lookup::Found(entries) => decoder.decode_indexed(jpeg, region, entries, out),
        Lookup::Learn(index, key) => {
            if let Some(entries) = decoder.decode_and_learn(jpeg, region, index.allowance(jpeg), out)? {
                index.insert(key, jpeg, entries);
            }
            Ok(())
        }
        Lookup::Absent => decoder.decode(jpeg, region, out),
    }
}

#[inline]
fn whole<'a>(source: &PixelSource, pixels: &'a [u8]) -> View<'a> {
    View::packed(pixels, source.height(), source.width(), source.channels())
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Context;

    use super::*;
    use crate::Image;

    /// Whether a decoder keeps the whole picture, for three views that `view` makes.
    fn is_kept_whole(name: &str, view: fn(Image) -> Image) -> bool {
        let path = format!("{}/tests/fixtures/awkward/images/{name}", env!("CARGO_MANIFEST_DIR"));
        let views = Image::open(path).unwrap().views(3, |image, _| view(image));
        views.iter().for_each(|view| drop(view.to_pixels(&mut Context::new(0)).unwrap()));
        let mut decoder = Decoder::default();
        decoder.region(views[0].source(), &Rect::whole(1, 1), &ImageExtension::default()).unwrap();
        decoder.held.is_some()
    }

    #[test]
    fn views_share_a_decoding_only_where_that_is_less_work() {
        assert!(!is_kept_whole("jpeg_420.jpg", |view| view.center_crop(4)));
        assert!(!is_kept_whole("jpeg_420.jpg", |view| view.resize(256).invert().center_crop(64)));
        assert!(is_kept_whole("jpeg_420.jpg", |view| view.resize(256).center_crop(224)));
        assert!(is_kept_whole("jpeg_420.jpg", |view| view.rotate(10.0).center_crop(4)));
        assert!(is_kept_whole("png_rgb.png", |view| view.center_crop(4)));
    }
}

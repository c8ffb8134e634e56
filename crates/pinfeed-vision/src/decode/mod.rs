//! Supplying a region of a source's pixels: from the cache, or by decoding as little as its format allows.

mod canvas;
mod directory;
mod failure;
mod file;
#[cfg(feature = "libdeflate")]
mod libdeflate;
mod library;
#[cfg(feature = "libwebp")]
mod libwebp;
mod packing;
mod png;
mod rare_jpeg;
mod source;
mod tiff;
mod webp;

pub use canvas::{Canvas, fill};
pub use failure::{damaged, without_panic};
use file::EncodedFile;
use library::Format;
pub use packing::Packing;
use pinfeed_core::BoxError;
use pinfeed_jpeg::{Jpeg, Region};
pub use png::{PixelChunks, reader as png_reader};
pub use source::{Content, PixelLayout, PixelSource};
pub use tiff::Page as TiffPage;

use crate::extension::{ImageExtension, Key, Lookup, SeekIndex};
use crate::geometry::{Rect, Window};
use crate::memory::with_memory;
use crate::pixels::{self, BufferPool, PixelBuffer, View};

/// A worker's means of decoding.
pub struct Decoder {
    /// Made on first use, as its tables are large.
    jpeg: Option<pinfeed_jpeg::Decoder>,
    decoded: PixelBuffer,
    /// The file whose whole picture is in `decoded`, for its other views.
    held: Option<Key>,
}

impl Decoder {
    pub fn new(buffers: &BufferPool) -> Self {
        Self { jpeg: None, decoded: buffers.buffer(), held: None }
    }

    /// The pixels in `rect`, which is inside the source and not empty.
    #[inline]
    pub fn region<'a>(
        &'a mut self,
        source: &'a PixelSource,
        rect: &Rect,
        extension: &'a ImageExtension,
    ) -> Result<View<'a>, BoxError> {
        match &source.content {
            Content::Raw(planes, PixelLayout::PlanarRgb) => self.interleave(source, planes, rect),
            Content::Raw(pixels, _) => Ok(whole(source, pixels).crop(rect)),
            Content::File(file) => self.decode_or_recall(source, file, rect, extension),
            Content::Black => self.fill(rect, 0, |out| {
                out.fill(0);
                Ok(())
            }),
            Content::Cached { rgb, .. } => {
                extension.cache().inspect(|cache| cache.hits.add_one());
                Ok(whole(source, rgb).crop(rect))
            }
        }
    }

    /// The pixels in `rect` of a file that our own decoder reads, after so many `halvings`.
    pub fn reduced_region(
        &mut self,
        file: &EncodedFile,
        halvings: u32,
        rect: &Rect,
        index: &SeekIndex,
    ) -> Result<View<'_>, BoxError> {
        let jpeg = file.jpeg().and_then(|jpeg| jpeg.reduced(halvings)).ok_or("the file cannot be reduced")?;
        self.seek(file, &jpeg, rect, index)
    }

    /// Takes whole rows, which are one run in each plane.
    fn interleave(&mut self, source: &PixelSource, planes: &[u8], rect: &Rect) -> Result<View<'_>, BoxError> {
        let (height, width) = (rect.y.len(), source.width());
        let plane =
            |channel: usize| &planes[(channel * source.height() + rect.y.start) * width..][..height * width];
        self.held = None;
        let rgb = self.decoded.take(3 * height * width)?;
        pixels::interleave([0, 1, 2].map(plane), rgb);
        Ok(View::packed(rgb, height, width, 3).crop(&Rect { x: rect.x.clone(), y: 0..height }))
    }

    fn decode_or_recall<'a>(
        &'a mut self,
        source: &PixelSource,
        file: &EncodedFile,
        rect: &Rect,
        extension: &'a ImageExtension,
    ) -> Result<View<'a>, BoxError> {
        let all = Rect::whole(source.height(), source.width());
        if let Some(cache) = extension.cache() {
            let add_alias =
                || file.alias.inspect(|&alias| cache.add_alias(alias, file.key(), || source.header(file)));
            if let Some(rgb) = cache.get(file.key()) {
                cache.hits.add_one();
                add_alias();
                return Ok(whole(source, rgb).crop(rect));
            }
            cache.misses.add_one();
            // Damage that the crop does not reach is no fault without the cache, and so none with it.
            if cache.has_room(3 * all.pixels()) && self.decode(source, file, &all, extension.index()).is_ok()
            {
                let rgb = self.decoded.take(3 * all.pixels())?;
                if cache.insert(file.key(), rgb) {
                    add_alias();
                }
                return Ok(whole(source, rgb).crop(rect));
            }
        }
        if source.is_best_decoded_once() {
            if self.held != Some(file.key()) {
                self.decode(source, file, &all, extension.index())?;
                self.held = Some(file.key());
            }
            return Ok(whole(source, self.decoded.take(3 * all.pixels())?).crop(rect));
        }
        self.decode(source, file, rect, extension.index())
    }

    /// The whole picture fills the start of `self.decoded`.
    fn decode(
        &mut self,
        source: &PixelSource,
        file: &EncodedFile,
        rect: &Rect,
        index: &SeekIndex,
    ) -> Result<View<'_>, BoxError> {
        if let Some(jpeg) = file.seekable() {
            return self.seek(file, jpeg, rect, index);
        }
        let (bytes, all_pixels) = (file.bytes(), source.height() * source.width());
        if file.format == Format::PNG && png::is_read_by_rows(bytes) {
            let allowed = png::allowed_for_metadata(bytes);
            let decode = |out: &mut [u8]| {
                let chunks = png::PixelChunks::checked(bytes)?;
                if !chunks.is_closed {
                    let last_row = Rect { x: 0..1, y: source.height() - 1..source.height() };
                    png::decode(&chunks.file, &last_row, &mut [0; 3])?;
                }
                #[cfg(feature = "libdeflate")]
                if let Some((part, rect)) = libdeflate::leading_up_to(&chunks, rect) {
                    return png::decode(&part, &rect, out);
                }
                png::decode(&chunks.file, rect, out)
            };
            return self.fill(rect, allowed, |out| file.format.checked(|| decode(out)));
        }
        #[cfg(feature = "libwebp")]
        if file.format == Format::WEBP
            && let Some(region) = libwebp::region_for(bytes, rect, (source.height(), source.width()))
        {
            // A lossless picture, or a lossy one's alpha, as 32 bits a pixel and as 8.
            let decoded = self.fill(&region, 5 * all_pixels, |out| {
                file.format.checked(|| libwebp::decode(bytes, &region, out))
            });
            return Ok(decoded?.crop(&rect.within(&region)));
        }
        let rgb = match file.jpeg() {
            Some(jpeg) => rare_jpeg::rgb(jpeg, file.bytes())?,
            None => file.format.decode(file.bytes(), all_pixels)?,
        };
        if rgb.len() != 3 * all_pixels {
            return Err("the image does not have the size that its header gives".into());
        }
        self.fill(rect, 0, |out| {
            pixels::copy(whole(source, &rgb).crop(rect), &Window::whole(rect.y.len(), rect.x.len()), out);
            Ok(())
        })
    }

    fn seek(
        &mut self,
        file: &EncodedFile,
        jpeg: &Jpeg<'_>,
        rect: &Rect,
        index: &SeekIndex,
    ) -> Result<View<'_>, BoxError> {
        self.held = None;
        let (decoder, out) = (self.jpeg.get_or_insert_default(), self.decoded.take(3 * rect.pixels())?);
        with_memory(file.seeking_bytes(), || {
            decode_seeking(decoder, jpeg, rect, index.look_up(|| file.key()), out)
        })??;
        Ok(View::packed(out, rect.y.len(), rect.x.len(), 3))
    }

    /// Has `decode`, which allocates at most `working` bytes, set the pixels of `rect`.
    fn fill(
        &mut self,
        rect: &Rect,
        working: usize,
        decode: impl FnOnce(&mut [u8]) -> Result<(), BoxError>,
    ) -> Result<View<'_>, BoxError> {
        self.held = None;
        let out = self.decoded.take(3 * rect.pixels())?;
        with_memory(working, || decode(out))??;
        Ok(View::packed(out, rect.y.len(), rect.x.len(), 3))
    }
}

/// Entries exist only for files whose whole scan was found sound, and without entries the decoder
/// checks the whole scan. So a damaged file is an error every time, whatever `rect` is.
fn decode_seeking(
    decoder: &mut pinfeed_jpeg::Decoder,
    jpeg: &Jpeg<'_>,
    rect: &Rect,
    lookup: Lookup<'_>,
    out: &mut [u8],
) -> Result<(), pinfeed_jpeg::Error> {
    let [x, y, width, height] = [rect.x.start, rect.y.start, rect.x.len(), rect.y.len()].map(|n| n as u32);
    let region = Region { x, y, width, height };
    match lookup {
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
        let mut decoder = Decoder::new(&BufferPool::default());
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

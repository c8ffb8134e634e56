//! Where an image's pixels come from, as far as its header tells.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pinfeed_core::{BoxError, Error, Result};
use pinfeed_files::{Bytes, Stamp};

use super::file::EncodedFile;
use super::library::Format;
use crate::extension::{Key, ThreadCache};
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

#[derive(Clone)]
pub enum Content {
    Raw(Bytes, PixelLayout),
    File(Arc<EncodedFile>),
    /// The RGB of a file that was not read, as a loader's cache holds it.
    Cached {
        rgb: Bytes,
        format: Format,
        orientation: u8,
    },
    /// Nothing but a size, for an image that only notes what is done to something else.
    Black,
}

/// A file's content or raw pixels, with sides that pass [`check_sides`].
#[derive(Clone)]
pub struct PixelSource {
    pub content: Content,
    /// The pixels that its views read between them, once it has any.
    read_by_views: Option<Arc<AtomicUsize>>,
    height: u32,
    width: u32,
}

impl PixelSource {
    /// `alias` is the key under which a cache may know it from now on.
    pub fn encoded(bytes: Bytes, alias: Option<Key>) -> Result<Self, BoxError> {
        let file = EncodedFile::new(bytes, alias)?;
        let (width, height) = file.width_and_height()?;
        check_sides(height as usize, width as usize)?;
        Ok(Self { content: Content::File(Arc::new(file)), read_by_views: None, height, width })
    }

    /// The picture at `position` in a file, which is `read` unless this thread's cache knows its `stamp`.
    ///
    /// `read` gives the stamp that the file had by then, if that can differ. `blame` names the file in an error.
    pub fn recall_or_read(
        stamp: impl FnOnce() -> Option<(Stamp, usize)>,
        read: impl FnOnce() -> Result<(Bytes, Option<Stamp>)>,
        blame: impl FnOnce(BoxError) -> Error,
    ) -> Result<Self> {
        let mut settled = None;
        if let Some((cache, (stamp, position))) =
            ThreadCache::current().and_then(|cache| Some((cache, stamp()?)))
        {
            let alias = Key::of_stamp(stamp, position);
            if let Some(([height, width, format, orientation], rgb)) = cache.recall(alias) {
                let content =
                    Content::Cached { rgb, format: Format(format as u8), orientation: orientation as u8 };
                return Ok(Self { content, read_by_views: None, height, width });
            }
            // Asked before the read: a write during it must show in the stamp too.
            settled = stamp.is_settled().then_some((stamp, alias));
        }
        let (bytes, read_under) = read()?;
        let alias = settled
            .filter(|&(stamp, _)| read_under.is_none_or(|later| later == stamp))
            .map(|(_, alias)| alias);
        Self::encoded(bytes, alias).map_err(blame)
    }

    /// What [`recall_or_read`](Self::recall_or_read) needs to know of `file`, which is this source's.
    pub fn header(&self, file: &EncodedFile) -> [u32; 4] {
        [self.height, self.width, file.format.0.into(), file.orientation().into()]
    }

    #[inline]
    pub fn raw(bytes: Bytes, height: usize, width: usize, layout: PixelLayout) -> Result<Self, BoxError> {
        check_sides(height, width)?;
        let (needed, given) = (height * width * if layout == PixelLayout::Gray { 1 } else { 3 }, bytes.len());
        if needed != given {
            return Err(format!(
                "{height} rows of {width} {layout:?} pixels take {needed} bytes, not {given}"
            )
            .into());
        }
        if given <= PREFETCHED_BYTES {
            pixels::prefetch(&bytes);
        }
        Ok(Self {
            content: Content::Raw(bytes, layout),
            read_by_views: None,
            height: height as u32,
            width: width as u32,
        })
    }

    pub fn black(height: usize, width: usize) -> Result<Self, String> {
        check_sides(height, width)?;
        Ok(Self { content: Content::Black, read_by_views: None, height: height as u32, width: width as u32 })
    }

    pub fn file(&self) -> Option<&EncodedFile> {
        if let Content::File(file) = &self.content { Some(file) } else { None }
    }

    pub fn format(&self) -> &'static str {
        match &self.content {
            Content::Raw(..) | Content::Black => "raw",
            Content::File(file) => file.format.name(),
            Content::Cached { format, .. } => format.name(),
        }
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
        if matches!(self.content, Content::Raw(_, PixelLayout::Gray)) { 1 } else { 3 }
    }

    /// Has the clones of this source count what they read.
    pub fn share_between_views(&mut self) {
        let seeks = self.file().is_some_and(|file| file.seekable().is_some());
        // Any other file costs each view most of a whole decoding, however little of it that reads.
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

    /// From 1, which is upright, to 8.
    pub fn exif_orientation(&self) -> u8 {
        match &self.content {
            Content::Raw(..) | Content::Black => 1,
            Content::File(file) => file.orientation(),
            Content::Cached { orientation, .. } => *orientation,
        }
    }
}

//! The image that users hold: where its pixels come from, and what is to be done to them.

mod normalization;
mod random;
mod rows;
mod size;
mod tensor;
mod transforms;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use normalization::{CIFAR10, CIFAR100, IMAGENET, MNIST, Normalization, UNIT};
use pinfeed_core::{BoxError, Context, Error, ErrorKind, Result, Scratch};
use pinfeed_files::{Bytes, Storage, read_file};
pub use rows::IntoImages;
pub use size::{Padding, Size};
pub use tensor::{Float, ImageTensor};

pub use crate::decode::PixelLayout;
use crate::decode::{Encoding, Source};
use crate::geometry::{Plan, check_pixels};
use crate::render::Renderer;

/// A picture and its pending transforms. In a batch it is a u8 tensor of shape `[N, C, H, W]`.
///
/// Making one parses only the file's header, and a transform only notes what to do. The pixels are
/// computed when the image is written to its batch, from just the region that is needed. Clones
/// share the file's bytes.
///
/// The transforms have torchvision's names and meaning, in any order, and take sizes as
/// `(height, width)`. One that cannot work, such as a resize to 0, makes its sample an error.
///
/// ```
/// # use pinfeed_core::{Context, bf16};
/// # use pinfeed_vision::{IMAGENET, Image, PixelLayout};
/// # let ctx = &mut Context::new(0);
/// let image = Image::from_pixels(vec![0; 300 * 400 * 3], 300, 400, PixelLayout::Rgb)?;
/// let image = image.random_resized_crop(224, ctx).random_flip(ctx);
/// assert_eq!((image.height(), image.width()), (224, 224));
/// let sample = image.normalize::<bf16>(IMAGENET);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    source: Source,
    plan: Plan,
    /// Whether the file's EXIF orientation is in `plan`.
    is_upright: bool,
    /// The file that errors name.
    path: Option<Arc<Path>>,
    /// Why the first transform that could not work could not.
    fault: Option<Arc<str>>,
}

impl Image {
    /// Reads a JPEG, PNG, WebP, BMP, GIF, TIFF or PNM file, known by its content and not its name.
    ///
    /// The image has three channels, as after Pillow's `convert("RGB")`: grey is repeated and alpha is
    /// dropped. Damage past the header is found when the pixels are computed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_file(read_file(path, Storage::default())?, path)
    }

    /// The image in `bytes`, which were read from `path`.
    pub(crate) fn from_file(bytes: Bytes, path: &Path) -> Result<Self> {
        let source = Source::encoded(bytes).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: Some(path.into()), ..Self::new(source) })
    }

    /// The image in the content of a file, as [`open`](Self::open) reads it.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Source::encoded(bytes.into()).map(Self::new).map_err(|cause| Error::new(ErrorKind::Sample, cause))
    }

    /// An image of raw pixels, row by row from the top. They are not copied.
    #[inline]
    pub fn from_pixels(
        pixels: impl Into<Bytes>,
        height: usize,
        width: usize,
        layout: PixelLayout,
    ) -> Result<Self> {
        Source::raw(pixels.into(), height, width, layout).map(Self::new).map_err(Error::argument)
    }

    #[inline]
    fn new(source: Source) -> Self {
        let plan = Plan::new(source.height(), source.width());
        Self { source, plan, is_upright: false, path: None, fault: None }
    }

    /// The width in pixels, after the transforms so far.
    #[inline]
    pub fn width(&self) -> usize {
        self.plan.window.x.len()
    }

    /// The height in pixels, after the transforms so far.
    #[inline]
    pub fn height(&self) -> usize {
        self.plan.window.y.len()
    }

    /// 1 for raw grey pixels, and otherwise 3.
    #[inline]
    pub fn channels(&self) -> usize {
        self.source.channels()
    }

    /// The file's format: `"JPEG"`, `"PNG"`, `"WebP"`, `"BMP"`, `"GIF"`, `"TIFF"` or `"PNM"`; or `"raw"`.
    pub fn format(&self) -> &'static str {
        match self.source.encoding {
            Encoding::Raw(_) => "raw",
            Encoding::Jpeg => "JPEG",
            Encoding::Library(format) => format.name(),
        }
    }

    /// Decodes and transforms the image now, and returns its pixels as `[height, width, channels]`.
    ///
    /// Given a loader's context, it uses that loader's cache, index and limit on pixels.
    pub fn to_pixels(&self, ctx: &mut Context) -> Result<Vec<u8>> {
        let mut compute = || {
            self.check(Renderer::of(ctx.scratch())?.pixel_limit())?;
            let mut pixels = vec![0; self.height() * self.width() * self.channels()];
            self.render(&mut pixels, ctx.scratch())?;
            Ok(pixels)
        };
        compute().map_err(|cause: BoxError| match cause.downcast() {
            Ok(error) => *error,
            Err(cause) => Error::new(ErrorKind::Sample, cause),
        })
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    /// Refuses an image whose transforms cannot work, or that is too large at any stage.
    #[inline]
    fn check(&self, max_pixels: u64) -> Result<(), BoxError> {
        if let Some(fault) = &self.fault {
            return Err(self.blame((**fault).into()));
        }
        let largest = self.plan.largest_window();
        check_pixels(self.source.height(), self.source.width(), max_pixels)
            .and_then(|()| check_pixels(largest.y.len(), largest.x.len(), max_pixels))
            .map_err(|cause| self.blame(cause.into()))
    }

    /// The image must have passed [`check`](Self::check).
    #[inline]
    fn render(&self, pixels: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        Renderer::of(scratch)?.render(&self.source, &self.plan, pixels).map_err(|cause| self.blame(cause))
    }

    /// Has `cause` name the image's file, if it has one.
    #[cold]
    pub(crate) fn blame(&self, cause: BoxError) -> BoxError {
        match &self.path {
            Some(path) => Error::file(&**path, cause).into(),
            None => cause,
        }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} {:?})", self.format(), [self.channels(), self.height(), self.width()])
    }
}

//! Making an image, and computing its pixels.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::Mistake;
use pinfeed_core::{BoxError, Context, Error, ErrorKind, Result, Scratch};
use pinfeed_files::{Bytes, Stamp, Storage, read_stamped, zeroed};

use crate::decode::{PixelLayout, PixelSource};
use crate::effect::Effect;
use crate::memory::with_memory;
use crate::plan::{Operation, Plan};
use crate::render::Renderer;
use crate::resize::Interpolation;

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
    pub(super) source: PixelSource,
    pub(super) plan: Plan,
    /// The file's EXIF orientation, once it is in `plan`.
    pub(super) orientation: Option<u8>,
    /// For later transforms. `None` leaves each its own default.
    pub(super) interpolation: Option<Interpolation>,
    /// The colour of later borders.
    pub(super) fill: [u8; 3],
    /// A random transform that a resident loader refuses whatever it drew, and that no stage came before.
    pub(super) host_only: Option<&'static str>,
    /// The file that errors name.
    pub(super) path: Option<Arc<Path>>,
    /// Why the first transform that could not work could not.
    pub(super) fault: Option<Arc<TransformError>>,
}

pub(super) enum TransformError {
    /// The transform's arguments suit no picture.
    AnyPicture(String),
    /// They do not suit this one.
    ThisPicture(String),
}

impl Image {
    /// Reads a JPEG, PNG, WebP, BMP, GIF, TIFF or PNM file, known by its content and not its name.
    ///
    /// The image has three channels, as after Pillow's `convert("RGB")`: grey is repeated and alpha is
    /// dropped. Damage past the header is found when the pixels are computed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || read_stamped(path, Storage::default()).map_err(|cause| Error::file(path, cause));
        Self::from_file(&pinfeed_files::url::shown(path), || pinfeed_files::stamp_of(path).ok(), read)
    }

    /// The image in the file that errors call `path`. It is `read` unless this thread's cache knows its `stamp`.
    pub(crate) fn from_file(
        path: &Path,
        stamp: impl FnOnce() -> Option<Stamp>,
        read: impl FnOnce() -> Result<(Bytes, Stamp)>,
    ) -> Result<Self> {
        let read = || read().map(|(bytes, stamp)| (bytes, Some(stamp)));
        let source =
            PixelSource::recall_or_read(|| Some((stamp()?, 0)), read, |cause| Error::file(path, cause))?;
        Ok(Self { path: Some(path.into()), ..Self::new(source) })
    }

    /// The image in the content of a file, as [`open`](Self::open) reads it.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        PixelSource::encoded(bytes.into(), None)
            .map(Self::new)
            .map_err(|cause| Error::new(ErrorKind::Sample, cause))
    }

    /// An image of raw pixels, row by row from the top. They are not copied.
    #[inline]
    pub fn from_pixels(
        pixels: impl Into<Bytes>,
        height: usize,
        width: usize,
        layout: PixelLayout,
    ) -> Result<Self> {
        PixelSource::raw(pixels.into(), height, width, layout).map(Self::new).map_err(Error::argument)
    }

    #[inline]
    pub(crate) fn new(source: PixelSource) -> Self {
        let plan = Plan::new(source.height(), source.width(), source.channels());
        Self {
            source,
            plan,
            orientation: None,
            interpolation: None,
            fill: [0; 3],
            host_only: None,
            path: None,
            fault: None,
        }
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

    /// 1 for raw grey pixels and after `grayscale(1)`, and otherwise 3.
    #[inline]
    pub fn channels(&self) -> usize {
        self.plan.channels()
    }

    /// The file's format: `"JPEG"`, `"PNG"`, `"WebP"`, `"BMP"`, `"GIF"`, `"TIFF"` or `"PNM"`; or `"raw"`.
    pub fn format(&self) -> &'static str {
        self.source.format()
    }

    /// Decodes and transforms the image now, and returns its pixels as `[height, width, channels]`.
    ///
    /// Given a loader's context, it uses that loader's cache, index and limit on pixels.
    pub fn to_pixels(&self, ctx: &mut Context) -> Result<Vec<u8>> {
        let compute = |ctx: &mut Context| {
            self.check(Renderer::of(ctx.scratch())?.pixel_limit())?;
            let len = self.height() * self.width() * self.channels();
            let zeros = with_memory(len, || zeroed(len)).and_then(|zeros| zeros);
            let mut pixels = zeros.map_err(|cause| self.blame(cause.into()))?;
            self.render(&mut pixels, ctx.scratch())?;
            Ok(pixels)
        };
        pinfeed_core::internal::decoding(ctx, compute).map_err(|cause: BoxError| match cause.downcast() {
            Ok(error) => *error,
            Err(cause) => Error::new(ErrorKind::Sample, cause),
        })
    }

    /// Runs your own code on the pixels, after the transforms so far and before any later ones.
    ///
    /// `edit` is given the pixels, row by row with their channels side by side, and their
    /// `[height, width, channels]`. It runs on a worker when the pixels are computed, so draw any
    /// random numbers beforehand. To change the size, use [`to_pixels`](Self::to_pixels).
    ///
    /// ```
    /// # use pinfeed_core::Context;
    /// # use pinfeed_vision::{Image, PixelLayout};
    /// # let ctx = &mut Context::new(0);
    /// let image = Image::from_pixels(vec![10, 20, 30], 1, 1, PixelLayout::Rgb)?;
    /// let bgr = image.edit_pixels(|pixels, _| pixels.chunks_mut(3).for_each(<[u8]>::reverse));
    /// assert_eq!(bgr.to_pixels(ctx)?, [30, 20, 10]);
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    #[must_use]
    pub fn edit_pixels(self, edit: impl Fn(&mut [u8], [usize; 3]) + Send + Sync + 'static) -> Self {
        self.with_effect(Effect::Edit(Arc::new(edit)))
    }

    /// Makes `count` views of the picture from one read. `view` is given a copy and its number.
    ///
    /// The batch has a tensor for each view, and they may differ in size. Clones give the same
    /// pixels, but each decodes its own region, where views share one decoding of the whole
    /// picture if their regions add up to more than that.
    ///
    /// ```
    /// # use pinfeed_core::Context;
    /// # use pinfeed_vision::{IMAGENET, Image, PixelLayout};
    /// # let ctx = &mut Context::new(0);
    /// # let image = Image::from_pixels(vec![0; 300 * 400 * 3], 300, 400, PixelLayout::Rgb)?;
    /// let crops = image.views(8, |view, number| {
    ///     let size = if number < 2 { 224 } else { 96 };
    ///     view.random_resized_crop(size, ctx).normalize::<f32>(IMAGENET)
    /// });
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn views<T>(mut self, count: usize, mut view: impl FnMut(Self, usize) -> T) -> Vec<T> {
        self.source.share_between_views();
        (0..count).map(|number| view(self.clone(), number)).collect()
    }

    pub(super) fn with_effect(mut self, effect: Effect) -> Self {
        self.plan.push(Operation::Effect(effect));
        self
    }

    /// Notes the name of the transform that is about to be applied, for a resident loader to refuse.
    pub(super) fn host_only(mut self, name: &'static str) -> Self {
        if self.plan.stages.is_empty() {
            self.host_only.get_or_insert(name);
        }
        self
    }

    /// Applies `transform` if its `parameters` are sound, and otherwise notes their fault.
    pub(super) fn with_checked<T>(
        self,
        parameters: Result<T, String>,
        transform: impl FnOnce(Self, T) -> Self,
    ) -> Self {
        match parameters {
            Ok(parameters) => transform(self, parameters),
            Err(fault) => self.fail(&fault),
        }
    }

    /// Notes that a transform's arguments cannot work. The image keeps its size, so later ones need not care.
    #[cold]
    pub(crate) fn fail(mut self, fault: &str) -> Self {
        self.fault.get_or_insert_with(|| TransformError::AnyPicture(fault.into()).into());
        self
    }

    /// [`fail`](Self::fail) for a size or a place, which may come from the sample. A fault policy forgives it.
    #[cold]
    pub(crate) fn misfit(mut self, fault: &str) -> Self {
        self.fault.get_or_insert_with(|| TransformError::ThisPicture(fault.into()).into());
        self
    }

    /// The EXIF orientation by which it has been turned, or 1.
    pub(crate) fn applied_orientation(&self) -> u8 {
        self.orientation.unwrap_or(1)
    }

    /// The height and width of the original picture: the source, turned upright if this image was.
    pub(crate) fn original_size(&self) -> (usize, usize) {
        self.size_when_turned(self.applied_orientation())
    }

    /// The height and width of the source, once it is turned by this EXIF orientation.
    pub(crate) fn size_when_turned(&self, orientation: u8) -> (usize, usize) {
        let (height, width) = (self.source.height(), self.source.width());
        if orientation < 5 { (height, width) } else { (width, height) }
    }

    /// The plan that moves the pixels of the original picture, in grey, to where they are in this image.
    pub(crate) fn moves(&self) -> Plan {
        self.moves_from(self.applied_orientation())
    }

    /// As [`moves`](Self::moves), from the source as this EXIF orientation turns it.
    pub(crate) fn moves_from(&self, orientation: u8) -> Plan {
        let (height, width) = self.size_when_turned(orientation);
        let mut moves = Plan::new(height, width, 1);
        // The two quarter turns undo each other, and every other orientation undoes itself.
        moves.turn(match orientation {
            6 => 8,
            8 => 6,
            same => same,
        });
        moves.follow(&self.plan);
        moves
    }

    pub(crate) fn source(&self) -> &PixelSource {
        &self.source
    }

    /// Refuses an image whose transforms cannot work, or that is too large at any stage.
    #[inline]
    pub(super) fn check(&self, max_pixels: u64) -> Result<(), BoxError> {
        match self.fault.as_deref() {
            Some(TransformError::AnyPicture(fault)) => {
                return Err(Error::argument(Mistake(fault.clone())).into());
            }
            Some(TransformError::ThisPicture(fault)) => return Err(self.blame(fault.clone().into())),
            None => {}
        }
        // A sample's views are all checked before any is computed.
        self.source.will_read(|| self.plan.pixels_read());
        let size = (self.source.height(), self.source.width());
        self.plan.check_pixels(size, max_pixels).map_err(|cause| self.blame(cause.into()))
    }

    /// The image must have passed [`check`](Self::check).
    #[inline]
    pub(super) fn render(&self, pixels: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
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

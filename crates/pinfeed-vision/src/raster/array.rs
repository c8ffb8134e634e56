//! Making a raster, and choosing its type and layout.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::{AnyElement, DType, Element, Error, Result};
use pinfeed_files::{AnyRow, Blob, Bytes, Row, Storage, stamp_of, untyped};

use super::values::Values;
use crate::Image;

/// A picture with the values and the channels that its file has. In a batch it has the shape `[N, C, H, W]`.
///
/// It is for what an [`Image`] would narrow to 8-bit RGB: depth maps, satellite bands, a microscope's channels.
/// Making one parses only the header, and crops and flips only note a window. Of a TIFF, just the strips or
/// tiles under that window are decoded.
///
/// Its element type is known at run time, until [`cast`](Self::cast) names one.
///
/// ```no_run
/// # use pinfeed_core::Context;
/// # use pinfeed_vision::{Mask, Raster};
/// # let ctx = &mut Context::new(0);
/// let bands = Raster::open("scenes/17.tif")?.random_crop(256, 0, ctx).random_flip(ctx);
/// let mask = Mask::open("masks/17.png")?.follow(bands.frame())?;
/// let sample = (bands.cast::<f32>(), mask);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Raster<E = AnyElement> {
    pub(super) values: Arc<Values>,
    /// Of the values' size. Whatever moves its pixels folds into one window.
    pub(super) frame: Image,
    /// That of `E`, unless that is `AnyElement`.
    pub(super) dtype: DType,
    /// Whether a value that `dtype` lacks becomes the nearest that it has.
    pub(super) rounds: bool,
    pub(super) is_channels_last: bool,
    pub(super) fill: f64,
    element: PhantomData<fn() -> E>,
}

/// Where an array's row of three axes has its channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelAxis {
    /// `[channels, height, width]`.
    First,
    /// `[height, width, channels]`.
    Last,
}

impl Raster {
    /// Opens a TIFF, PNG or PNM file, known by its content. Any other picture gives the RGB of an [`Image`].
    ///
    /// The values are those that are stored: nothing is scaled, alpha stays, and a palette's indices are not
    /// looked up. A TIFF's further pages of the same size and type are further channels.
    /// The file is mapped, so that only what a crop needs is read from a local disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = Blob::open(path, Storage::default())?;
        let stamp = file.stamp().map_or_else(|| stamp_of(path), Ok).map_err(|cause| file.error(cause))?;
        // The loader's cache is not asked, as it holds only RGB.
        Self::from_image(&Image::from_file(file.path(), || None, || Ok((file.read(0..file.len())?, stamp)))?)
    }

    /// The raster in the content of a file, as [`open`](Self::open) reads it.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::from_image(&Image::from_bytes(bytes)?)
    }

    /// The raster in an image's file, which is not read again. So any source of images is one of rasters.
    ///
    /// It [follows](Self::follow) the image. A TIFF, PNG or PNM that a loader's cache supplied as RGB is an error.
    ///
    /// ```no_run
    /// # use pinfeed_core::Loader;
    /// # use pinfeed_vision::{ImageFolder, Raster};
    /// let loader = Loader::builder(ImageFolder::open("EuroSAT_MS")?)
    ///     .try_map(|(image, label), ctx| Ok((Raster::from_image(&image)?.random_flip(ctx).cast::<f32>(), label)));
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn from_image(image: &Image) -> Result<Self> {
        let raster = Self::new(Values::of_image(image)?);
        if image.applied_orientation() != 1 {
            let cause = "its image has been turned `upright`, and a raster has the values as they are stored";
            return Err(raster.values.error(cause.into()));
        }
        raster.follow(image)
    }

    /// [`from_row`](Self::from_row) for a row whose type is known at run time.
    pub fn from_any_row(row: AnyRow, channels: ChannelAxis) -> Result<Self> {
        Values::of_row(row, channels == ChannelAxis::Last).map(Self::new).map_err(Error::argument)
    }

    fn new(values: Values) -> Self {
        let (frame, dtype) = (values.whole(), values.dtype);
        Self {
            values: Arc::new(values),
            frame,
            dtype,
            rounds: false,
            is_channels_last: false,
            fill: 0.0,
            element: PhantomData,
        }
    }
}

impl<E: Element> Raster<E> {
    /// Views a row of an array, without a copy. One of two axes is `[height, width]`, and has one channel.
    pub fn from_row(row: Row<E>, channels: ChannelAxis) -> Result<Self> {
        Raster::from_any_row(untyped(row), channels).map(Raster::cast)
    }
}

impl<E> Raster<E> {
    /// Delivers the values as `T`. One under the crop that `T` cannot hold exactly makes its sample an error.
    pub fn cast<T: Element>(self) -> Raster<T> {
        self.with_type(T::DTYPE)
    }

    /// [`cast`](Self::cast) to a type that is known at run time.
    pub fn cast_to(self, dtype: DType) -> Raster {
        self.with_type(dtype)
    }

    /// Delivers each value, and the fill, as the nearest that `T` has. Only one past its range is an error.
    pub fn cast_rounded<T: Element>(self) -> Raster<T> {
        Raster { rounds: true, ..self.with_type(T::DTYPE) }
    }

    /// [`cast_rounded`](Self::cast_rounded) to a type that is known at run time.
    pub fn cast_rounded_to(self, dtype: DType) -> Raster {
        Raster { rounds: true, ..self.with_type(dtype) }
    }

    fn with_type<T>(self, dtype: DType) -> Raster<T> {
        let rounds = self.rounds && dtype == self.dtype;
        let Self { values, frame, is_channels_last, fill, .. } = self;
        Raster { values, frame, dtype, rounds, is_channels_last, fill, element: PhantomData }
    }

    /// Keeps a pixel's channels side by side, as a picture's `channels_last` does. On the `Host` that is `[N, H, W, C]`.
    #[must_use]
    pub fn channels_last(self) -> Self {
        Self { is_channels_last: true, ..self }
    }

    /// The type in which the values are delivered.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The width in pixels, after the crops so far.
    pub fn width(&self) -> usize {
        self.frame.width()
    }

    /// The height in pixels, after the crops so far.
    pub fn height(&self) -> usize {
        self.frame.height()
    }

    /// The values that a pixel has.
    pub fn channels(&self) -> usize {
        self.values.channels
    }

    /// `[C, H, W]`, or `[H, W, C]` after [`channels_last`](Self::channels_last).
    pub fn shape(&self) -> [usize; 3] {
        let [channels, height, width] = [self.channels(), self.height(), self.width()];
        if self.is_channels_last { [height, width, channels] } else { [channels, height, width] }
    }
}

impl<E> fmt::Debug for Raster<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Raster({} {:?})", self.dtype, self.shape())
    }
}

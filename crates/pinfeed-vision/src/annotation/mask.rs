//! Segmentation masks.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::{ColumnSpec, ListItem, SingleColumn, single_column_sample};
use pinfeed_core::{BoxError, DType, Error, ErrorKind, Result, Scratch};
use pinfeed_files::{Bytes, Storage, read_file};

use super::mask_file;
use crate::Image;
use crate::decode::{PixelLayout, PixelSource};
use crate::memory::with_memory;
use crate::plan::Plan;
use crate::render::Renderer;

/// A class from 0 to 255 for each pixel of a picture. In a batch it is a u8 tensor of shape `[N, H, W]`.
///
/// For higher ids, see [`wide`](Self::wide). For masks of different sizes, use `Padded::new(mask, fill).in_2d()`.
///
/// ```no_run
/// # use pinfeed_core::Context;
/// # use pinfeed_vision::{IMAGENET, Image, Mask};
/// # let ctx = &mut Context::new(0);
/// let image = Image::open("images/17.jpg")?.random_resized_crop(512, ctx).random_flip(ctx);
/// let mask = Mask::open("masks/17.png")?.with_fill(255).follow(&image)?;
/// let sample = (image.normalize::<f32>(IMAGENET), mask);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Mask {
    pub(super) stored: Stored,
    /// The height and width of what is stored.
    pub(super) size: (usize, usize),
    pub(super) plan: Plan,
    pub(super) fill: u8,
    /// The file that errors name.
    path: Option<Arc<Path>>,
}

#[derive(Clone)]
pub(super) enum Stored {
    Png(Bytes),
    Classes(Bytes),
    /// Only a wide mask has these.
    Ids(Arc<[i32]>),
}

impl Mask {
    /// Reads a PNG file whose grey levels, or whose indices into its palette, are the classes.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_file(path, read_file(path, Storage::default())?)
    }

    pub(crate) fn from_file(path: &Path, bytes: Bytes) -> Result<Self> {
        let mask = Self::of_png(bytes).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: Some(path.into()), ..mask })
    }

    /// The mask in the content of a file, as [`open`](Self::open) reads it.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::of_png(bytes.into()).map_err(|cause| Error::new(ErrorKind::Sample, cause))
    }

    /// A mask of raw classes, row by row from the top.
    pub fn from_pixels(classes: impl Into<Bytes>, height: usize, width: usize) -> Result<Self> {
        let classes = classes.into();
        PixelSource::raw(classes.clone(), height, width, PixelLayout::Gray).map_err(Error::argument)?;
        Ok(Self::new(Stored::Classes(classes), (height, width)))
    }

    fn of_png(bytes: Bytes) -> Result<Self, BoxError> {
        let size = mask_file::size(&bytes)?;
        Ok(Self::new(Stored::Png(bytes), size))
    }

    pub(super) fn new(stored: Stored, size: (usize, usize)) -> Self {
        Self { stored, size, plan: Plan::new(size.0, size.1, 1), fill: 0, path: None }
    }

    /// Sets the class of borders, and of the corners that a rotation uncovers: usually the one that the
    /// loss ignores. The default is 0.
    #[must_use]
    pub fn with_fill(self, fill: u8) -> Self {
        Self { fill, ..self }
    }

    /// Gives the mask the crops, pads, flips, resizes, affine maps and perspectives that `image` has been
    /// given. Each pixel takes the class under its centre.
    ///
    /// The mask must have the size of the original picture: the upright one, after [`Image::upright`].
    pub fn follow(self, image: &Image) -> Result<Self> {
        check_fit(self.size, image.original_size()).map_err(|cause| self.blame(cause.into()))?;
        Ok(Self { plan: image.moves(), ..self })
    }

    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.plan.window.x.len()
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.plan.window.y.len()
    }

    fn render(&self, out: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        let mut classes = match &self.stored {
            Stored::Png(file) => mask_file::classes(file)?,
            Stored::Classes(classes) => with_memory(classes.len(), || classes.to_vec())?,
            Stored::Ids(_) => unreachable!("a wide mask draws itself"),
        };
        // Borders come out as 0. Doing this before and after turns them into the fill, and nothing else.
        let swap = |classes: &mut [u8]| classes.iter_mut().for_each(|class| *class ^= self.fill);
        swap(&mut classes);
        let source = PixelSource::raw(classes.into(), self.size.0, self.size.1, PixelLayout::Gray)?;
        Renderer::of(scratch)?.render(&source, &self.plan, out)?;
        swap(out);
        Ok(())
    }

    pub(super) fn blame(&self, cause: BoxError) -> Error {
        match &self.path {
            Some(path) => Error::file(&**path, cause),
            None => Error::new(ErrorKind::Sample, cause),
        }
    }
}

/// Refuses a mask whose height and width are not its picture's.
pub(super) fn check_fit(
    (rows, columns): (usize, usize),
    (height, width): (usize, usize),
) -> Result<(), String> {
    if (rows, columns) == (height, width) {
        return Ok(());
    }
    Err(format!(
        "the mask is {columns} pixels wide and {rows} high, and its picture {width} wide and {height} high"
    ))
}

impl SingleColumn for Mask {
    type Element = u8;

    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        let max_pixels = Renderer::of(scratch)?.pixel_limit();
        self.plan.check_pixels(self.size, max_pixels).map_err(|cause| self.blame(cause.into()))?;
        Ok(ColumnSpec::new(DType::U8, &[self.height(), self.width()]))
    }

    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        Ok(self.render(row, scratch).map_err(|cause| self.blame(cause))?)
    }
}

single_column_sample!([] Mask => u8);

impl ListItem for Mask {}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mask({:?})", [self.height(), self.width()])
    }
}

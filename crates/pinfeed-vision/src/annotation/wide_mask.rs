//! Masks whose ids do not fit in a byte.

use std::fmt;

use pinfeed_core::internal::{ColumnSpec, ListItem, SingleColumn, single_column_sample};
use pinfeed_core::{BoxError, DType, Error, Result, Scratch};

use super::mask::Stored;
use super::picks::{Picks, check_mask_size};
use super::{Mask, mask_file};
use crate::Image;
use crate::memory::with_memory;
use crate::render::Renderer;

/// A [`Mask`] whose ids may pass 255. In a batch it is an i32 tensor of shape `[N, H, W]`.
///
/// ```no_run
/// # use pinfeed_vision::{Image, Mask};
/// let image = Image::open("images/17.jpg")?.resize(512);
/// let ids = Mask::open("instances/17.png")?.wide().with_fill(-1).follow(&image)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct WideMask {
    mask: Mask,
    colours_are_ids: bool,
    fill: i32,
}

impl Mask {
    /// Delivers i32, so that a 16-bit file's grey levels may pass 255.
    pub fn wide(self) -> WideMask {
        WideMask { fill: self.fill.into(), colours_are_ids: false, mask: self }
    }

    /// As [`wide`](Self::wide), where a colour is the id `red + 256 * green + 65536 * blue`, as in COCO's panoptic files.
    pub fn panoptic(self) -> WideMask {
        WideMask { colours_are_ids: true, ..self.wide() }
    }
}

impl WideMask {
    /// A mask of raw ids, row by row from the top.
    pub fn from_pixels(ids: impl Into<Vec<i32>>, height: usize, width: usize) -> Result<Self> {
        let ids = ids.into();
        check_mask_size((height, width)).map_err(Error::argument)?;
        if ids.len() != height * width {
            let cause = format!("{} ids are not a mask {width} pixels wide and {height} high", ids.len());
            return Err(Error::argument(cause));
        }
        Ok(Mask::new(Stored::Ids(ids.into()), (height, width)).wide())
    }

    /// As [`Mask::with_fill`].
    #[must_use]
    pub fn with_fill(self, fill: i32) -> Self {
        Self { fill, ..self }
    }

    /// As [`Mask::follow`].
    pub fn follow(self, image: &Image) -> Result<Self> {
        Ok(Self { mask: self.mask.follow(image)?, ..self })
    }

    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.mask.width()
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.mask.height()
    }

    fn render(&self, out: &mut [i32]) -> Result<(), BoxError> {
        let Mask { stored, size, plan, .. } = &self.mask;
        let ids: &[i32] = match stored {
            Stored::Ids(ids) => ids,
            Stored::Png(file) => &mask_file::ids(file, self.colours_are_ids)?,
            Stored::Classes(classes) => &with_memory(4 * classes.len(), || {
                classes.iter().map(|&class| class.into()).collect::<Vec<_>>()
            })?,
        };
        let picks = Picks::new(plan, *size, [1, size.1])?;
        for (&row, out) in picks.rows.iter().zip(out.chunks_exact_mut(self.width())) {
            picks.gather(ids, self.fill, (&picks.columns, row), out);
        }
        Ok(())
    }
}

impl SingleColumn for WideMask {
    type Element = i32;

    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        let Mask { size, plan, .. } = &self.mask;
        let max_pixels = Renderer::of(scratch)?.pixel_limit().min(u32::MAX.into());
        let checked = check_mask_size(*size).and_then(|()| plan.check_pixels(*size, max_pixels));
        checked.map_err(|cause| self.mask.blame(cause.into()))?;
        Ok(ColumnSpec::new(DType::I32, &[self.height(), self.width()]))
    }

    fn write_row(&self, row: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        Ok(self.render(bytemuck::cast_slice_mut(row)).map_err(|cause| self.mask.blame(cause))?)
    }
}

single_column_sample!([] WideMask => i32);

impl ListItem for WideMask {}

impl fmt::Debug for WideMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WideMask({:?})", [self.height(), self.width()])
    }
}

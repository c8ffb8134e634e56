//! A mask for each object of a picture.

use std::fmt;
use std::ops::Range;

use pinfeed_core::internal::{ColumnSpec, Frame, ListItem, SingleColumn, single_column_sample};
use pinfeed_core::{BoxError, DType, Error, ErrorKind, Result, Scratch};

use super::Runs;
use super::mask::check_fit;
use super::picks::{Picks, check_mask_size};
use crate::Image;
use crate::memory::with_memory;
use crate::plan::Plan;
use crate::render::Renderer;

/// The instance masks of one picture: a row of u8 with shape `[objects, H, W]`, 1 on the object and 0 elsewhere.
///
/// They are kept as runs, and drawn straight into the batch. In `Ragged` they are joined as `[objects, H, W]`, and in
/// `Padded` stacked as `[N, most objects, H, W]`. Either way, smaller masks get zeros below and to the right.
///
/// ```
/// # use pinfeed_vision::{Image, MaskStack, PixelLayout};
/// # let image = Image::from_pixels(vec![0; 40 * 60], 40, 60, PixelLayout::Gray)?;
/// let triangle = [10.0, 10.0, 50.0, 10.0, 30.0, 35.0];
/// let masks = MaskStack::from_polygons([[triangle]], 40, 60)?.follow(&image.resize(80).flip())?;
/// assert_eq!(masks.shape(), [1, 80, 120]);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct MaskStack {
    pub(super) masks: Vec<Runs>,
    /// The height and width before the `plan`.
    pub(super) size: (usize, usize),
    plan: Plan,
    multiple: usize,
}

/// A worker's plane for one mask at a time.
#[derive(Default)]
struct Plane(Vec<u8>);

impl MaskStack {
    /// Masks of `height` by `width`, one after another and each row by row. Any value but 0 is on the object.
    pub fn from_pixels(pixels: &[u8], height: usize, width: usize) -> Result<Self> {
        check_mask_size((height, width)).map_err(Error::argument)?;
        if !pixels.len().is_multiple_of(height * width) {
            let cause =
                format!("{} values are not whole masks {width} pixels wide and {height} high", pixels.len());
            return Err(Error::argument(cause));
        }
        let masks = pixels.chunks_exact(height * width).map(|plane| Runs::of_pixels(plane, width));
        Ok(Self::new(masks.collect(), (height, width), Plan::new(height, width, 1)))
    }

    /// A mask for each list of polygons, with the pixels that pycocotools gives. A polygon is `x, y, x, y, ...`.
    pub fn from_polygons<P: AsRef<[f64]>>(
        objects: impl IntoIterator<Item: AsRef<[P]>>,
        height: usize,
        width: usize,
    ) -> Result<Self> {
        check_mask_size((height, width)).map_err(Error::argument)?;
        let masks = objects.into_iter().enumerate().map(|(number, polygons)| {
            Runs::of_polygons(polygons.as_ref(), (height, width))
                .map_err(|cause| Error::new(ErrorKind::Sample, format!("object {number}: {cause}")))
        });
        Ok(Self::new(masks.collect::<Result<_>>()?, (height, width), Plan::new(height, width, 1)))
    }

    pub(super) fn new(masks: Vec<Runs>, size: (usize, usize), plan: Plan) -> Self {
        Self { masks, size, plan, multiple: 1 }
    }

    /// Moves the masks as `image` has been moved, by the rules of [`Mask::follow`](crate::Mask::follow).
    pub fn follow(self, image: &Image) -> Result<Self> {
        check_fit(self.size, image.original_size()).map_err(|cause| Error::new(ErrorKind::Sample, cause))?;
        Ok(Self { plan: image.moves(), ..self })
    }

    /// In `Ragged` or `Padded`, rounds the batch's height and width up, as `Padded::to_multiple_of` does a picture's.
    #[must_use]
    pub fn to_multiple_of(self, multiple: usize) -> Self {
        Self { multiple: multiple.max(1), ..self }
    }

    /// The number of masks, their height and their width.
    pub fn shape(&self) -> [usize; 3] {
        [self.masks.len(), self.plan.window.y.len(), self.plan.window.x.len()]
    }

    /// Sets `out` to planes of `[rows, stride]`, each with a mask in its top left corner.
    fn draw(
        &self,
        out: &mut [u8],
        [rows, stride]: [usize; 2],
        scratch: &mut Scratch,
    ) -> Result<(), BoxError> {
        if self.masks.is_empty() {
            return Ok(());
        }
        let (height, width) = self.size;
        let picks = Picks::new(&self.plan, self.size, [height, 1])?;
        let Plane(source) = scratch.get();
        source.clear();
        with_memory(height * width, || source.resize(height * width, 0))?;
        for (mask, out) in self.masks.iter().zip(out.chunks_exact_mut(rows * stride)) {
            out.fill(0);
            let Some([columns, lines]) = mask.bounds(height).map(|bounds| reach(&picks, bounds, height))
            else {
                continue;
            };
            mask.paint(source, 1);
            for y in lines.clone() {
                let part = y * stride + columns.start..y * stride + columns.end;
                if y > lines.start && picks.rows[y] == picks.rows[y - 1] {
                    out.copy_within(part.start - stride..part.end - stride, part.start);
                } else {
                    picks.gather(source, 0, (&picks.columns[columns.clone()], picks.rows[y]), &mut out[part]);
                }
            }
            mask.paint(source, 0);
        }
        Ok(())
    }
}

/// The columns and the rows of the result outside which none of these `columns` and `rows` of the source shows.
fn reach(picks: &Picks, [columns, rows]: [Range<u32>; 2], height: usize) -> [Range<usize>; 2] {
    if picks.warped.is_some() {
        return [0..picks.columns.len(), 0..picks.rows.len()];
    }
    let columns = columns.start * height as u32..columns.end * height as u32;
    let (across, down) = if picks.is_transposed { (rows, columns) } else { (columns, rows) };
    [(&picks.columns, across), (&picks.rows, down)].map(|(line, offsets)| {
        let shows = |offset| offsets.contains(offset);
        line.iter()
            .position(shows)
            .zip(line.iter().rposition(shows))
            .map_or(0..0, |(first, last)| first..last + 1)
    })
}

impl SingleColumn for MaskStack {
    type Element = u8;

    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        self.plan.check_pixels(self.size, Renderer::of(scratch)?.pixel_limit().min(u32::MAX.into()))?;
        Ok(ColumnSpec::planes(DType::U8, self.shape(), self.multiple))
    }

    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        let [_, height, width] = self.shape();
        self.draw(row, [height, width], scratch)
    }

    fn write_framed(&self, row: &mut [u8], frame: Frame<'_>, scratch: &mut Scratch) -> Result<(), BoxError> {
        self.draw(row, frame.padded(), scratch)?;
        if frame.fill() != [0] {
            frame.fill_margins(row);
        }
        Ok(())
    }
}

single_column_sample!([] MaskStack => u8);

impl ListItem for MaskStack {}

impl fmt::Debug for MaskStack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MaskStack({:?})", self.shape())
    }
}

//! Which pixel of a mask shows at each place, once it has followed its picture.

use std::io;

use crate::geometry::{Span, Window};
use crate::memory::with_memory;
use crate::plan::{Operation, Plan, Stage};
use crate::resize::{Filter, Interpolation, nearest_pixel};

/// The most pixels that a mask may have before its transforms. Their offsets then fit in a `u32`.
pub const MAX_MASK_PIXELS: usize = 1 << 30;

/// The offset of a place where none of the mask shows. Adding to it must saturate.
const BORDER: u32 = u32::MAX;

pub fn check_mask_size((height, width): (usize, usize)) -> Result<(), String> {
    crate::geometry::check_sides(height, width)?;
    if height as u64 * width as u64 > MAX_MASK_PIXELS as u64 {
        return Err(format!(
            "a mask {width} pixels wide and {height} high is past the limit of {MAX_MASK_PIXELS} pixels"
        ));
    }
    Ok(())
}

/// A plan that only moves pixels, as a table. One serves all the masks of a picture.
///
/// The pixel at `(x, y)` has the offset `columns[x] + rows[y]`: in the source, or else in `warped`. So only a
/// warp costs more than the lengths of the sides.
pub struct Picks {
    pub columns: Vec<u32>,
    pub rows: Vec<u32>,
    /// Whether `columns` run down the source.
    pub is_transposed: bool,
    /// The offset in the source of each pixel of the last warp's result.
    pub warped: Option<Vec<u32>>,
}

impl Picks {
    /// `plan` comes from [`Plan::follow`]. `strides` are the source's steps to the right and down.
    pub fn new(plan: &Plan, (height, width): (usize, usize), strides: [usize; 2]) -> io::Result<Self> {
        let mut picks = Self::whole((height, width), strides, None);
        for Stage { input, operation, .. } in &plan.stages {
            picks.look_through(input);
            let Self { columns, rows, .. } = &mut picks;
            match *operation {
                Operation::Resize { height, width, filter } => {
                    let offset =
                        if matches!(filter, Filter::Resize(Interpolation::Nearest)) { 0.0 } else { 0.5 };
                    for (line, len) in [(columns, width), (rows, height)] {
                        let (from, scale) = (line.len() as u32, line.len() as f64 / len as f64);
                        let pick = |pixel| line[nearest_pixel(pixel, offset, scale, from) as usize];
                        *line = (0..len as u32).map(pick).collect();
                    }
                }
                Operation::Pad(pad) => {
                    for (line, axis) in [(columns, pad.x), (rows, pad.y)] {
                        *line = (0..axis.len()).map(|place| line[axis.source(place)]).collect();
                    }
                }
                Operation::Transpose => {
                    std::mem::swap(columns, rows);
                    picks.is_transposed ^= true;
                }
                Operation::Warp(warp) => {
                    let (height, width) = (rows.len(), columns.len());
                    let mut warped = with_memory(4 * height * width, || vec![BORDER; height * width])?;
                    warp.pick(warped.chunks_exact_mut(width), |x, y| {
                        let (column, row) = (picks.columns.get(x as usize), picks.rows.get(y as usize));
                        column.zip(row).map_or(BORDER, |(&column, &row)| picks.offset(column, row))
                    });
                    picks = Self::whole((height, width), [1, width], Some(warped));
                }
                Operation::Effect(_) | Operation::MixChains(_) => {}
            }
        }
        picks.look_through(&plan.window);
        Ok(picks)
    }

    fn whole((height, width): (usize, usize), [right, down]: [usize; 2], warped: Option<Vec<u32>>) -> Self {
        let line = |len: usize, stride: usize| (0..len).map(|at| (at * stride) as u32).collect();
        Self { columns: line(width, right), rows: line(height, down), is_transposed: false, warped }
    }

    fn look_through(&mut self, window: &Window) {
        let shown = |line: &[u32], span: &Span| {
            let (kept, mut shown) = (&line[span.kept()], vec![BORDER; span.len()]);
            (0..kept.len()).for_each(|place| shown[span.before() + place] = kept[span.shown_at(place)]);
            shown
        };
        (self.columns, self.rows) = (shown(&self.columns, &window.x), shown(&self.rows, &window.y));
    }

    #[inline]
    fn offset(&self, column: u32, row: u32) -> u32 {
        let offset = column.saturating_add(row);
        self.warped.as_ref().map_or(offset, |warped| warped.get(offset as usize).copied().unwrap_or(BORDER))
    }

    /// Sets `out` to the values of `source` at some of the `columns`, in one of the `rows`.
    #[inline]
    pub fn gather<T: Copy>(&self, source: &[T], fill: T, (columns, row): (&[u32], u32), out: &mut [T]) {
        for (value, &column) in out.iter_mut().zip(columns) {
            *value = source.get(self.offset(column, row) as usize).copied().unwrap_or(fill);
        }
    }
}

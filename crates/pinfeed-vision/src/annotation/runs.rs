//! One object's mask, as runs of pixels.

use std::ops::Range;
use std::sync::Arc;

use super::picks::check_mask_size;
use super::polygon;

/// The pixels that are set, counted down each column from the left, as COCO counts them. The runs rise, and none
/// is empty or leaves the mask.
#[derive(Clone)]
pub struct Runs(Arc<[Range<u32>]>);

impl Runs {
    /// The union of polygons, each `x, y, x, y, ...`, in a mask of `(height, width)`.
    pub fn of_polygons(polygons: &[impl AsRef<[f64]>], size: (usize, usize)) -> Result<Self, String> {
        check_mask_size(size)?;
        let mut runs = Vec::new();
        polygons.iter().try_for_each(|places| polygon::add_runs(places.as_ref(), size, &mut runs))?;
        // A list of points would otherwise pass for polygons, each with nothing in it.
        if !polygons.is_empty() && polygons.iter().all(|places| places.as_ref().len() < 6) {
            return Err("no polygon has three points; each must be one list of x, y, x, y and so on".into());
        }
        runs.sort_by_key(|run| run.start);
        Ok(Self::joining(runs))
    }

    /// `counts` are the lengths of clear and of set runs, in turn.
    pub fn of_counts(counts: &[u32], (height, width): (usize, usize)) -> Result<Self, String> {
        check_mask_size((height, width))?;
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        if total != (height * width) as u64 {
            return Err(format!(
                "the run lengths add up to {total} pixels, and the mask has {}",
                height * width
            ));
        }
        let mut end = 0;
        let run = |&[clear, set]: &[u32; 2]| {
            end += clear + set;
            end - set..end
        };
        Ok(Self::joining(counts.as_chunks().0.iter().map(run).collect()))
    }

    /// As [`of_counts`](Self::of_counts), from COCO's text. A character holds five bits of a signed number, the lowest
    /// first, and a sixth that says whether more follow. From the fourth on, a number is added to the count two before.
    pub fn of_compressed(text: &[u8], size: (usize, usize)) -> Result<Self, String> {
        const DAMAGED: &str = "the compressed run lengths are damaged";
        let (mut counts, mut number, mut bits) = (Vec::<u32>::new(), 0_i64, 0);
        for character in text {
            let digit =
                character.checked_sub(b'0').filter(|&digit| digit < 64 && bits < 40).ok_or(DAMAGED)?;
            number |= i64::from(digit & 31) << bits;
            bits += 5;
            if digit < 32 {
                let earlier = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
                let signed = number << (64 - bits) >> (64 - bits);
                counts.push(u32::try_from(signed + i64::from(earlier)).or(Err(DAMAGED))?);
                (number, bits) = (0, 0);
            }
        }
        if bits == 0 { Self::of_counts(&counts, size) } else { Err(DAMAGED.into()) }
    }

    /// Of a plane of this `width`, row by row, in which all but 0 is set.
    pub fn of_pixels(pixels: &[u8], width: usize) -> Self {
        let down_the_columns = (0..width).flat_map(|x| pixels[x..].iter().step_by(width));
        let mut runs: Vec<Range<u32>> = Vec::new();
        for (offset, _) in (0..).zip(down_the_columns).filter(|&(_, &pixel)| pixel != 0) {
            match runs.last_mut() {
                Some(run) if run.end == offset => run.end += 1,
                _ => runs.push(offset..offset + 1),
            }
        }
        Self(runs.into())
    }

    /// The starts of `runs` must rise.
    fn joining(mut runs: Vec<Range<u32>>) -> Self {
        runs.retain(|run| !run.is_empty());
        runs.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
        Self(runs.into())
    }

    /// The columns and the rows that hold the set pixels of a mask of this `height`, if there are any.
    pub fn bounds(&self, height: usize) -> Option<[Range<u32>; 2]> {
        let height = height as u32;
        let rows_of = |run: &Range<u32>| {
            let (top, len) = (run.start % height, run.end - run.start);
            if top + len <= height { top..top + len } else { 0..height }
        };
        let rows = self.0.iter().map(rows_of).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
        Some([self.0.first()?.start / height..self.0.last()?.end.div_ceil(height), rows])
    }

    /// Sets its pixels to `value`, in a plane that is stored by columns.
    pub fn paint(&self, plane: &mut [u8], value: u8) {
        self.0.iter().for_each(|run| plane[run.start as usize..run.end as usize].fill(value));
    }
}

//! Other rows over the same values: a range of an array's rows, and sliding windows.

use std::ops::{Bound, RangeBounds};

use pinfeed_core::{Dataset, Element, Result};

use super::any::View;
use super::layout::Layout;
use super::{AnyArray, Array};

impl AnyArray {
    /// The rows in `range`, with no copy: the earlier part of a series, say. There must be at least one.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        let sliced = self.viewed(|layout, first| {
            let [start, end] = [start, end].map(|index| index.saturating_sub(first).min(layout.shape[0]));
            Ok((start < end).then(|| View { layout: rows(layout, start, end - start), start, step: 1 }))
        })?;
        sliced.filter(|_| end <= self.len()).ok_or_else(|| {
            self.error(format!("the slice {start}..{end} is empty, or ends past its {} rows", self.len()))
        })
    }

    /// Windows of `length` rows that start every `stride` rows, with no copy. A sample has one more axis, in front.
    ///
    /// Rows that are left at the end are dropped. It is an error if there is no whole window.
    #[doc(alias("unfold", "sliding_window_view"))]
    pub fn windows(&self, length: usize, stride: usize) -> Result<Self> {
        self.windows_between(0, length, 0, stride)
    }

    /// Windows of `length` rows and, in a second array, the `horizon` rows that follow each. Zip them, to forecast.
    pub fn windows_with_targets(&self, length: usize, horizon: usize, stride: usize) -> Result<(Self, Self)> {
        Ok((
            self.windows_between(0, length, horizon, stride)?,
            self.windows_between(length, horizon, 0, stride)?,
        ))
    }

    /// The windows of `length` rows that have `before` rows before them, and `after` after them, in their own file.
    fn windows_between(&self, before: usize, length: usize, after: usize, stride: usize) -> Result<Self> {
        if length == 0 || stride == 0 {
            return Err(self.error("a window's length, horizon and stride must be above 0"));
        }
        let needed = before.saturating_add(length).saturating_add(after);
        let windows = self.viewed(|layout, _| {
            let Some(spare) = layout.shape[0].checked_sub(needed) else { return Ok(None) };
            let (count, step) = (spare / stride + 1, stride.min(spare + 1));
            let covered = rows(layout, before, (count - 1) * step + length);
            let shape = [&[count, length], &layout.shape[1..]].concat();
            if shape
                .iter()
                .try_fold(layout.dtype.size(), |bytes, &axis| bytes.checked_mul(axis.max(1)))
                .is_none()
            {
                return Err(format!("windows of the shape {shape:?} are too many to address"));
            }
            let strides = [&[layout.strides[0].saturating_mul(step)], &layout.strides[..]].concat();
            Ok(Some(View { layout: Layout { shape, strides, ..covered }, start: before, step }))
        })?;
        windows.ok_or_else(|| {
            self.error(format!("a window needs {needed} rows, and the array has {}", self.len()))
        })
    }
}

/// `count` of the rows of `layout`, from `start` on.
fn rows(layout: &Layout, start: usize, count: usize) -> Layout {
    let mut part = layout.clone();
    part.shape[0] = count;
    // The strides of an array without values mean nothing, and were not checked.
    if layout.start < layout.end {
        part.start += (start * layout.strides[0]) as u64;
        part.end = part.start + ((count - 1) * layout.strides[0] + layout.row_span()) as u64;
    }
    part
}

impl<E: Element> Array<E> {
    /// The rows in `range`, as with [`AnyArray::slice`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.array.slice(range).map(Self::new)
    }

    /// Sliding windows, as with [`AnyArray::windows`].
    pub fn windows(&self, length: usize, stride: usize) -> Result<Self> {
        self.array.windows(length, stride).map(Self::new)
    }

    /// Windows and the rows that follow each, as with [`AnyArray::windows_with_targets`].
    pub fn windows_with_targets(&self, length: usize, horizon: usize, stride: usize) -> Result<(Self, Self)> {
        let (inputs, targets) = self.array.windows_with_targets(length, horizon, stride)?;
        Ok((Self::new(inputs), Self::new(targets)))
    }
}

//! An array in its file.

use std::ops::Range;

use super::layout::Layout;
use crate::{Blob, Bytes};

/// A run of a file's bytes: all of them, or one member of an archive.
#[derive(Clone)]
pub(crate) struct Region {
    pub blob: Blob,
    pub range: Range<u64>,
}

impl From<Blob> for Region {
    fn from(blob: Blob) -> Self {
        Self { range: 0..blob.len(), blob }
    }
}

impl Region {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The first `count` bytes, or all if there are fewer. The error is the cause alone.
    pub fn head(&self, count: u64) -> Result<Bytes, String> {
        let range = self.range.start..self.range.start + count.min(self.len());
        self.blob.read(range).map_err(|error| error.reason().to_string())
    }

    /// The `length` bytes from `offset` on, if the region has them.
    pub fn part(&self, offset: u64, length: u64) -> Option<Self> {
        let end = offset.checked_add(length).filter(|&end| end <= self.len())?;
        Some(Self { blob: self.blob.clone(), range: self.range.start + offset..self.range.start + end })
    }

    /// The array that `layout` describes, counting from the region's start.
    pub fn place(&self, layout: Layout) -> Result<Stored, String> {
        let mut layout = layout.within(self.len())?;
        layout.start += self.range.start;
        layout.end += self.range.start;
        Ok(Stored { blob: self.blob.clone(), layout })
    }
}

/// An array whose layout lies within its file.
#[derive(Clone)]
pub(crate) struct Stored {
    pub blob: Blob,
    pub layout: Layout,
}

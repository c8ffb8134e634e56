//! The fetcher, for a data set of the user's own.

use std::ops::Range;
use std::path::Path;

use pinfeed_core::Result;

use crate::{Blob, Bytes, Storage};

/// A big file on a disk or behind a URL, for a [`Dataset`](pinfeed_core::Dataset) of your own format.
///
/// It is read as the built-in sources read theirs: as one version, ahead of the workers, with retries and through
/// the disk cache. Clones share it.
///
/// ```no_run
/// # use pinfeed_core::{BoxError, Dataset};
/// # use pinfeed_io::{Bytes, DataFile};
/// struct Frames(DataFile);
///
/// fn place(index: usize) -> std::ops::Range<u64> {
///     index as u64 * 65_536..(index as u64 + 1) * 65_536
/// }
///
/// impl Dataset for Frames {
///     type Item = Bytes;
///
///     fn len(&self) -> usize {
///         (self.0.len() / 65_536) as usize
///     }
///
///     fn get(&self, index: usize) -> Result<Bytes, BoxError> {
///         Ok(self.0.read(place(index))?)
///     }
///
///     fn will_need(&self, indices: &[usize]) {
///         self.0.will_need(indices.iter().copied().map(place));
///     }
/// }
///
/// let frames = Frames(DataFile::open("s3://bucket/frames.bin")?);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DataFile(Blob);

impl DataFile {
    /// Opens a path or a URL.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Blob::open(path, Storage::default()).map(Self)
    }

    /// Its length in bytes.
    pub fn len(&self) -> u64 {
        self.0.len()
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bytes in `range`.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.0.read(range)
    }

    /// Starts on the ranges that `get` will read, without waiting. Call it from the data set's `will_need`.
    pub fn will_need(&self, ranges: impl IntoIterator<Item = Range<u64>>) {
        self.0.will_need(ranges);
    }
}

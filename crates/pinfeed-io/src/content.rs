//! Bytes that lie in no file of this machine.

use std::io;
use std::ops::Range;

use crate::{Bytes, Stamp};

/// What a [`Blob`](crate::Blob) reads from in a file's place. It is asked only for ranges that it has, and none is empty.
#[allow(clippy::len_without_is_empty)]
pub trait Content: Send + Sync {
    /// Its length in bytes.
    fn len(&self) -> u64;

    /// The version that is read, if that is known.
    fn stamp(&self) -> Option<Stamp>;

    /// The bytes in `range`.
    fn read(&self, range: Range<u64>) -> io::Result<Bytes>;

    /// The same, for bytes that are not worth keeping.
    fn read_once(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.read(range)
    }

    /// Starts on ranges that will be read soon.
    fn will_need(&self, ranges: &mut dyn Iterator<Item = Range<u64>>);
}

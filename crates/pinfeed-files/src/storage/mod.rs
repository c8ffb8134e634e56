//! How bytes get from a file to a worker: mapped, preloaded or read past the page cache.
//!
//! Only a [`BlobReader`] keeps a file open between calls, so a worker holds one descriptor at most.

mod blob;
mod bytes;
mod failure;
mod file;
mod os;
mod read_ahead;
mod reader;
mod recycle;

pub use self::bytes::Bytes;
pub use blob::Blob;
pub(crate) use failure::explain;
pub use file::{fetch_file, read_file};
pub(crate) use file::{preload_file, read_loose};
pub use read_ahead::ReadAhead;
pub use reader::BlobReader;

/// Where a source keeps its data. The choice changes speed and memory, never a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// Arrays and shards are mapped in place, and loose files are read when they are asked for.
    ///
    /// The page cache holds the only copy, and the coming samples are read ahead.
    #[default]
    Mapped,
    /// Everything is read into RAM on opening: for slow or shared disks, and data that fits in memory.
    ///
    /// Files on a ramdisk are in RAM already, and are not copied.
    Preloaded,
    /// Every read goes to the disk and leaves the page cache alone: for data larger than memory.
    Uncached,
}

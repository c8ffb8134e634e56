//! The choice between mapping, preloading and reading past the page cache.

/// Where a source keeps its data. The choice changes speed and memory, never a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// Arrays and shards are mapped in place, and loose files are read when they are asked for.
    ///
    /// The page cache holds the only copy, and the coming samples are read ahead. On a network or FUSE file
    /// system nothing is mapped, so that a failed read is an error, and can be tried again.
    #[default]
    Mapped,
    /// Everything is read into RAM on opening: for slow or shared disks, and data that fits in memory.
    ///
    /// Files on a ramdisk are in RAM already, and are not copied.
    Preloaded,
    /// Every read goes to the disk and leaves the page cache alone: for data larger than memory.
    Uncached,
}

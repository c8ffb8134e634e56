//! Reading one file, through the page cache or past it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use crate::file_system::FileSystem;
use crate::recycle::{self, Recycled};
use crate::{Bytes, Stamp, Storage, os};

/// The largest file that may be one sample.
pub const MAX_LOOSE_FILE: u64 = 2 << 30;

/// Direct reads need their offset, length and address aligned to the disk's blocks, which divide this.
const BLOCK: u64 = 4096;

/// Reads a whole loose file into a buffer that the calling thread recycles, with the stamp that it had just before.
///
/// A loose file is never mapped: one that shrinks meanwhile must be an error, not a signal.
pub fn read_whole(path: &Path, storage: Storage) -> io::Result<(Bytes, Stamp)> {
    let file = OpenFile::open(path, storage)?;
    file.check_fits_a_sample()?;
    Ok((file.read(0..file.len)?, file.stamp))
}

/// Reads a loose file to keep it in RAM. `None` if it is there already, on a ramdisk.
pub fn preload_file(path: &Path) -> io::Result<Option<(Bytes, Stamp)>> {
    let file = OpenFile::open(path, Storage::Preloaded)?;
    file.check_fits_a_sample()?;
    if os::file_system(&file.file) == FileSystem::Ramdisk {
        return Ok(None);
    }
    Ok(Some((file.read_to_keep()?, file.stamp)))
}

/// Starts reading a loose file into the page cache, unless `is_held` elsewhere. Says whether it was in either.
pub fn fetch_file(path: &Path, is_held: impl FnOnce(Stamp) -> bool) -> bool {
    // Whatever is wrong with the file is reported when it is read.
    let Ok(file) = OpenFile::open(path, Storage::Mapped) else { return true };
    file.check_fits_a_sample().is_err() || is_held(file.stamp) || file.fetch(0..file.len)
}

/// An open regular file.
#[derive(Debug)]
pub struct OpenFile {
    pub file: File,
    pub len: u64,
    pub stamp: Stamp,
    route: Route,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Cached,
    Direct,
    /// For a file system with no direct reads: through the cache, and out of it again.
    Evicting,
}

impl OpenFile {
    pub fn open(path: &Path, storage: Storage) -> io::Result<Self> {
        let (file, route) = match storage {
            Storage::Mapped | Storage::Preloaded => (os::open(path)?, Route::Cached),
            Storage::Uncached => match os::open_direct(path)? {
                Some(file) => (file, Route::Direct),
                None => (os::open(path)?, Route::Evicting),
            },
        };
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::other("this is a folder, not a file"));
        }
        if !metadata.is_file() {
            return Err(io::Error::other("this is a pipe, socket or device, not a regular file"));
        }
        if route == Route::Evicting {
            os::expect_random_reads(&file);
        }
        Ok(Self { file, len: metadata.len(), stamp: Stamp::from(&metadata), route })
    }

    fn check_fits_a_sample(&self) -> io::Result<()> {
        if self.len <= MAX_LOOSE_FILE {
            return Ok(());
        }
        Err(io::Error::other(format!("the file has {} bytes, and one sample may have 2 GiB", self.len)))
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        let block = if self.route == Route::Cached { 1 } else { BLOCK };
        let blocks = range.start / block * block..range.end.next_multiple_of(block);
        let span = usize::try_from(blocks.end - blocks.start).map_err(io::Error::other)?;
        let wanted = (range.start - blocks.start) as usize..(range.end - blocks.start) as usize;

        let mut buffer = Recycled::at_least(span + block as usize - 1)?;
        let padding = buffer.as_ref().as_ptr().addr().wrapping_neg() % block as usize;
        self.fill(&mut buffer.as_mut()[padding..padding + span], blocks.start, wanted.end)?;
        if self.route == Route::Evicting {
            os::evict(&self.file, blocks);
        }
        Ok(Bytes::from_owner(buffer).slice(padding + wanted.start..padding + wanted.end))
    }

    /// Reads all of a file that was opened for cached reads, into memory of just its size.
    pub fn read_to_keep(&self) -> io::Result<Bytes> {
        let len = usize::try_from(self.len).map_err(io::Error::other)?;
        let mut bytes = recycle::zeroed(len)?;
        self.fill(&mut bytes, 0, len)?;
        Ok(bytes.into())
    }

    /// Reads from `offset` until at least the first `needed` bytes of `buffer` are filled.
    fn fill(&self, buffer: &mut [u8], offset: u64, needed: usize) -> io::Result<()> {
        let mut filled = 0;
        while filled < needed {
            match os::read_at(&self.file, &mut buffer[filled..], offset + filled as u64)? {
                0 => return Err(io::Error::other("the file has become shorter since it was opened")),
                count => filled += count,
            }
        }
        Ok(())
    }

    /// Starts reading `range` into the page cache, and says whether it was there already.
    pub fn fetch(&self, range: Range<u64>) -> bool {
        let range = range.start..range.end.min(self.len);
        // The middle, because both ends share their pages with headers and other samples.
        let cached = range.is_empty() || os::is_cached(&self.file, range.start.midpoint(range.end));
        if !cached {
            os::start_reading(&self.file, range);
        }
        cached
    }
}

//! The calls that differ between systems. Outside Linux every read goes through the page cache, and none is made ahead.

pub use imp::*;
pub use reading::{open, read_at};

/// Workers share an open file, so no read may depend on its position.
#[cfg(unix)]
mod reading {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use rustix::fs::{Mode, OFlags};

    /// Without `NONBLOCK`, opening a FIFO waits for a writer. Regular files ignore it.
    pub const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);

    pub fn open(path: &Path) -> io::Result<File> {
        Ok(rustix::fs::open(path, READ, Mode::empty())?.into())
    }

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        Ok(rustix::io::retry_on_intr(|| rustix::io::pread(file, &mut *buffer, offset))?)
    }
}

#[cfg(windows)]
mod reading {
    use std::fs::File;
    use std::io;
    use std::os::windows::fs::FileExt;
    use std::path::Path;

    pub fn open(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        file.seek_read(buffer, offset)
    }
}

#[cfg(target_os = "linux")]
mod imp {
    use std::fs::File;
    use std::io::{self, IoSliceMut};
    use std::num::NonZeroU64;
    use std::ops::Range;
    use std::path::Path;

    use rustix::fs::{Advice, Mode, OFlags};
    use rustix::io::{Errno, ReadWriteFlags};

    use super::reading::READ;
    use crate::file_system::FileSystem;

    /// Opens a file for reads that bypass the page cache, if its file system has them.
    pub fn open_direct(path: &Path) -> io::Result<Option<File>> {
        match rustix::fs::open(path, READ | OFlags::DIRECT, Mode::empty()) {
            Ok(file) => Ok(Some(file.into())),
            Err(Errno::INVAL) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn file_system(file: &File) -> FileSystem {
        rustix::fs::fstatfs(file)
            .map_or(FileSystem::Network, |stats| FileSystem::of_magic(stats.f_type as u32))
    }

    /// Whether the byte at `offset` can be read without waiting for the disk.
    ///
    /// `mincore` will not do: it calls every page cached in a file that the user may not write.
    pub fn is_cached(file: &File, offset: u64) -> bool {
        match rustix::io::preadv2(file, &mut [IoSliceMut::new(&mut [0])], offset, ReadWriteFlags::NOWAIT) {
            Ok(_) => true,
            Err(Errno::AGAIN) => false,
            Err(_) => file_system(file) == FileSystem::Ramdisk,
        }
    }

    pub fn start_reading(file: &File, range: Range<u64>) {
        // The kernel cuts one request down to the disk's read-ahead window, which is this by default.
        const WINDOW: u64 = 128 << 10;
        for start in range.clone().step_by(WINDOW as usize) {
            advise(file, start..range.end.min(start + WINDOW), Advice::WillNeed);
        }
    }

    /// Stops the kernel from reading more than is asked for.
    pub fn expect_random_reads(file: &File) {
        let _ = rustix::fs::fadvise(file, 0, None, Advice::Random);
    }

    pub fn evict(file: &File, range: Range<u64>) {
        advise(file, range, Advice::DontNeed);
    }

    fn advise(file: &File, range: Range<u64>, advice: Advice) {
        // Advice that is refused costs speed and nothing else.
        if let Some(len) = NonZeroU64::new(range.end - range.start) {
            let _ = rustix::fs::fadvise(file, range.start, Some(len), advice);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::fs::File;
    use std::io;
    use std::ops::Range;
    use std::path::Path;

    use crate::file_system::FileSystem;

    pub fn open_direct(_: &Path) -> io::Result<Option<File>> {
        Ok(None)
    }

    pub fn file_system(_: &File) -> FileSystem {
        FileSystem::Disk
    }

    pub fn is_cached(_: &File, _: u64) -> bool {
        true
    }

    pub fn start_reading(_: &File, _: Range<u64>) {}

    pub fn expect_random_reads(_: &File) {}

    pub fn evict(_: &File, _: Range<u64>) {}
}

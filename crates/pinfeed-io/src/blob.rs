//! One big file that all workers read parts of.

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::Mmap;
use pinfeed_core::{BoxError, Error, Result};

use crate::file::OpenFile;
use crate::file_system::FileSystem;
use crate::{Bytes, ReadAhead, Stamp, Storage, os};

/// A quarter of the 65,530 mappings that Linux allows a process by default. Further files are read instead.
const MAX_MAPPINGS: usize = 16_384;

/// The most files that stay open, well inside the tightest usual `ulimit -n`, 256.
const MAX_KEPT_OPEN: usize = 64;

static MAPPINGS: AtomicUsize = AtomicUsize::new(0);
static KEPT_OPEN: AtomicUsize = AtomicUsize::new(0);

/// A big file with random access, shared by its clones.
#[derive(Clone)]
pub struct Blob(Arc<Shared>);

struct Shared {
    /// As the user gave it, for messages. Empty for bytes that came from no file.
    path: PathBuf,
    /// For opening the file again, whatever the working directory has become.
    absolute: PathBuf,
    /// The file as it was when it was opened, and where it lies.
    original: Option<(Stamp, FileSystem)>,
    len: u64,
    storage: Storage,
    /// All of the file, if it is mapped or preloaded.
    whole: Option<Bytes>,
    /// On a network's file system, where each opening would be a round trip to the server.
    kept_open: Option<(OpenFile, Counted)>,
    /// Absent where the page cache plays no part.
    read_ahead: Option<ReadAhead>,
}

impl Blob {
    /// Opens a regular file.
    pub fn open(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        let path = path.as_ref();
        Self::load(path, storage).map_err(|cause| Error::file(path, cause))
    }

    fn load(path: &Path, storage: Storage) -> io::Result<Self> {
        let file = OpenFile::open(path, Storage::Mapped)?;
        let file_system = os::file_system(&file.file);
        let on_ramdisk = file_system == FileSystem::Ramdisk;
        let storage = if on_ramdisk { Storage::Mapped } else { storage };
        let whole = match storage {
            Storage::Mapped if file_system.is_safe_to_map() => Mapping::new(&file).map(Bytes::from_owner),
            Storage::Preloaded => Some(file.read_to_keep()?),
            Storage::Mapped | Storage::Uncached => None,
        };
        let place = (storage == Storage::Mapped && !file_system.is_safe_to_map())
            .then(|| Counted::new(&KEPT_OPEN, MAX_KEPT_OPEN));
        Ok(Self(Arc::new(Shared {
            path: path.into(),
            absolute: std::path::absolute(path)?,
            original: Some((file.stamp, file_system)),
            len: file.len,
            storage,
            whole,
            kept_open: place.flatten().map(|place| (file, place)),
            read_ahead: (storage == Storage::Mapped && !on_ramdisk).then(ReadAhead::default),
        })))
    }

    /// The stamp that the file had when it was opened, if reads still give that version. Unless the file is
    /// preloaded, this costs a `stat`.
    pub fn stamp(&self) -> Option<Stamp> {
        let (stamp, _) = self.0.original?;
        (self.0.storage == Storage::Preloaded || Stamp::of(&self.0.absolute).ok()? == stamp).then_some(stamp)
    }

    /// The path as it was opened, or an empty one for bytes that came from no file.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The file's length in bytes.
    #[inline]
    pub fn len(&self) -> u64 {
        self.0.len
    }

    /// Whether the file has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All of the file, if it is mapped or in RAM. Unlike [`read`](Self::read), this counts no reference.
    #[inline]
    pub fn as_slice(&self) -> Option<&[u8]> {
        self.0.whole.as_deref()
    }

    /// The bytes in `range`: a view if the file is mapped or in RAM, and otherwise a read.
    #[inline]
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        match &self.0.whole {
            Some(whole) if self.holds(&range) => Ok(whole.slice(range.start as usize..range.end as usize)),
            _ => self.read_from_file(range).map_err(|cause| self.error(cause)),
        }
    }

    #[inline]
    fn holds(&self, range: &Range<u64>) -> bool {
        range.start <= range.end && range.end <= self.len()
    }

    fn read_from_file(&self, range: Range<u64>) -> io::Result<Bytes> {
        if !self.holds(&range) {
            let (Range { start, end }, len) = (range, self.len());
            return Err(io::Error::other(format!(
                "bytes {start} to {end} are needed, but there are only {len}"
            )));
        }
        // The kernel answers a `stat` from its cache. After any trouble, a new descriptor mends it or says why not.
        if let (Some((file, _)), Some((stamp, file_system))) = (&self.0.kept_open, self.0.original)
            && let Ok(bytes) = file.read(range.clone())
            && Stamp::of(&self.0.absolute).is_ok_and(|now| now.change_since(stamp, file_system).is_none())
        {
            return Ok(bytes);
        }
        self.reopen()?.read(range)
    }

    pub(crate) fn reopen(&self) -> io::Result<OpenFile> {
        let file = OpenFile::open(&self.0.absolute, self.0.storage)?;
        let change =
            self.0.original.and_then(|(stamp, file_system)| file.stamp.change_since(stamp, file_system));
        change.map_or(Ok(file), |change| {
            Err(io::Error::other(format!("the file {change} since it was opened")))
        })
    }

    /// Starts reading the ranges that will be asked for soon. While they are cached, few are looked at.
    pub fn will_need(&self, ranges: impl IntoIterator<Item = Range<u64>>) {
        let Some(read_ahead) = &self.0.read_ahead else { return };
        if let Some((file, _)) = &self.0.kept_open {
            return read_ahead.run(ranges, |range| file.fetch(range));
        }
        let mut file = None;
        read_ahead.run(ranges, |range| match file.get_or_insert_with(|| self.reopen()) {
            Ok(file) => file.fetch(range),
            Err(_) => true,
        });
    }

    /// Starts reading `range`, and says whether it was cached: for a [`ReadAhead`] over many files.
    pub fn fetch(&self, range: Range<u64>) -> bool {
        match &self.0.kept_open {
            Some((file, _)) => file.fetch(range),
            None => self.0.read_ahead.is_none() || self.reopen().map_or(true, |file| file.fetch(range)),
        }
    }

    pub(crate) fn whole(&self) -> Option<Bytes> {
        self.0.whole.clone()
    }

    pub(crate) fn is_preloaded(&self) -> bool {
        self.0.storage == Storage::Preloaded
    }

    /// An error that names this file.
    pub fn error(&self, cause: impl Into<BoxError>) -> Error {
        if self.path().as_os_str().is_empty() {
            return Error::new(pinfeed_core::ErrorKind::File, cause);
        }
        Error::file(self.path(), cause)
    }
}

impl From<Bytes> for Blob {
    fn from(bytes: Bytes) -> Self {
        Self(Arc::new(Shared {
            path: PathBuf::new(),
            absolute: PathBuf::new(),
            original: None,
            len: bytes.len() as u64,
            storage: Storage::Preloaded,
            whole: Some(bytes),
            kept_open: None,
            read_ahead: None,
        }))
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({:?}, {} bytes, {:?})", self.path(), self.len(), self.0.storage)
    }
}

struct Mapping(Mmap, #[allow(dead_code, reason = "it is only kept")] Counted);

impl Mapping {
    /// `None` past the limit, and on a file system that cannot map.
    fn new(file: &OpenFile) -> Option<Self> {
        // SAFETY: the mapping is only read. That nobody changes a file while it is open is a documented
        // condition of every source, as no program can enforce it.
        let map = unsafe { Mmap::map(&file.file) }.ok().filter(|map| map.len() as u64 == file.len)?;
        Some(Self(map, Counted::new(&MAPPINGS, MAX_MAPPINGS)?))
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// One of a limited number in the process, for as long as it lives.
struct Counted(&'static AtomicUsize);

impl Counted {
    fn new(count: &'static AtomicUsize, most: usize) -> Option<Self> {
        count
            .fetch_update(Relaxed, Relaxed, |count| (count < most).then_some(count + 1))
            .ok()
            .map(|_| Self(count))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

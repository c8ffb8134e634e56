//! One big file that all workers read parts of.

mod limited;

use std::fmt;
use std::io;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use limited::{Counted, Mapping};
use pinfeed_core::{BoxError, Error, Result};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::fetcher::{self, Fetched, Fetcher, Job, Origin, Pace};
use crate::file::OpenFile;
use crate::file_system::FileSystem;
use crate::object::OpenObject;
use crate::{Bytes, Content, ReadAhead, Stamp, Storage, os, url};

/// A big file with random access, shared by its clones.
#[derive(Clone)]
pub struct Blob(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// As the user gave it, less any secret, for messages. Empty for bytes that came from no file.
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
    /// On a network's file system.
    pace: Option<Pace>,
    /// In place of a file.
    content: Option<Box<dyn Content>>,
}

// What changes inside only spares later reads, so a panic leaves nothing half done that a reader could see.
impl RefUnwindSafe for Shared {}

impl Blob {
    /// Opens a regular file, or the object behind a URL.
    pub fn open(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        let path = path.as_ref();
        Self::load(path, storage).map_err(|cause| Error::file(path, cause))
    }

    /// Reads from `content`, which messages call `path`.
    pub fn of_content(path: &Path, content: impl Content + 'static, storage: Storage) -> io::Result<Self> {
        let (path, len) = (url::shown(path), content.len());
        let whole = (storage == Storage::Preloaded && len > 0).then(|| content.read(0..len)).transpose()?;
        let content = Some(Box::new(content) as _);
        Ok(Self(Arc::new(Shared { path, len, storage, whole, content, ..Shared::default() })))
    }

    fn load(path: &Path, storage: Storage) -> io::Result<Self> {
        if url::is_url(path) {
            return Self::of_content(path, OpenObject::open(path)?, storage);
        }
        let file = OpenFile::open(path, Storage::Mapped)?;
        let file_system = os::file_system(&file.file);
        let on_ramdisk = file_system == FileSystem::Ramdisk;
        let storage = if on_ramdisk { Storage::Mapped } else { storage };
        let whole = match storage {
            Storage::Mapped if file_system.is_safe_to_map() => Mapping::new(&file).map(Bytes::from_owner),
            Storage::Preloaded => Some(file.read_to_keep()?),
            Storage::Mapped | Storage::Uncached => None,
        };
        let is_far = storage == Storage::Mapped && !file_system.is_safe_to_map();
        Ok(Self(Arc::new(Shared {
            path: path.into(),
            absolute: std::path::absolute(path)?,
            original: Some((file.stamp, file_system)),
            len: file.len,
            storage,
            whole,
            kept_open: is_far.then(Counted::open_file).flatten().map(|place| (file, place)),
            pace: is_far.then(Pace::default),
            content: None,
            read_ahead: (storage == Storage::Mapped && !on_ramdisk).then(ReadAhead::default),
        })))
    }

    /// The stamp that the file had when it was opened, if reads still give that version. Unless the file is
    /// preloaded, this costs a `stat`.
    pub fn stamp(&self) -> Option<Stamp> {
        let Some((stamp, _)) = self.0.original else { return self.0.content.as_ref()?.stamp() };
        (self.0.storage == Storage::Preloaded || Stamp::of(&self.0.absolute).ok()? == stamp).then_some(stamp)
    }

    /// The same bytes in RAM, if they are an object's. They stay out of the disk cache.
    pub fn downloaded(self) -> Result<Self> {
        let (Some(content), path, len @ 1..) = (&self.0.content, self.path().into(), self.len()) else {
            return Ok(self);
        };
        let whole = Some(content.read_once(0..len).map_err(|cause| self.error(cause))?);
        Ok(Self(Arc::new(Shared { path, len, storage: Storage::Preloaded, whole, ..Shared::default() })))
    }

    /// The same file, read and not mapped: for one pass, after which its pages are of no use.
    pub fn unmapped(&self) -> Self {
        let Shared { path, absolute, original, len, storage, whole, .. } = &*self.0;
        if whole.is_none() || self.is_preloaded() {
            return self.clone();
        }
        let (path, absolute, original, len, storage) =
            (path.clone(), absolute.clone(), *original, *len, *storage);
        Self(Arc::new(Shared { path, absolute, original, len, storage, ..Shared::default() }))
    }

    /// A hash of its length and of both its ends, which tells most files apart; and the first of those bytes.
    pub fn sample_hash(&self) -> Result<(u64, Bytes)> {
        const END_BYTES: u64 = 4 << 10;
        let (file, middle) = (self.unmapped(), self.len().min(END_BYTES));
        let (head, tail) =
            (file.read(0..middle)?, middle.max(self.len().saturating_sub(END_BYTES))..self.len());
        let hash = xxh3_64_with_seed(&head, self.len());
        Ok((if tail.is_empty() { hash } else { xxh3_64_with_seed(&file.read(tail)?, hash) }, head))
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
        self.read_unnamed(range).map_err(|cause| self.error(cause))
    }

    /// As [`read`](Self::read), for a caller that names the file itself.
    #[inline]
    pub fn read_unnamed(&self, range: Range<u64>) -> io::Result<Bytes> {
        match &self.0.whole {
            Some(whole) if self.holds(&range) => Ok(whole.slice(range.start as usize..range.end as usize)),
            _ => self.read_checked(range),
        }
    }

    #[inline]
    fn holds(&self, range: &Range<u64>) -> bool {
        range.start <= range.end && range.end <= self.len()
    }

    fn read_checked(&self, range: Range<u64>) -> io::Result<Bytes> {
        if !self.holds(&range) {
            let (Range { start, end }, len) = (range, self.len());
            return Err(io::Error::other(format!(
                "bytes {start} to {end} are needed, but there are only {len}"
            )));
        }
        match (&self.0.content, &self.0.pace) {
            (Some(_), _) if range.is_empty() => Ok(Bytes::default()),
            (Some(content), _) => content.read(range),
            (_, Some(pace)) if pace.may_be_planned() => fetcher::read(self, range).map(|(bytes, _)| bytes),
            _ => self.read_timed(range),
        }
    }

    fn read_timed(&self, range: Range<u64>) -> io::Result<Bytes> {
        match &self.0.pace {
            Some(pace) => pace.time(|| self.read_from_file(range), |bytes| bytes.len()),
            None => self.read_from_file(range),
        }
    }

    fn read_from_file(&self, range: Range<u64>) -> io::Result<Bytes> {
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
        let mut ranges = ranges.into_iter();
        if self.plan(&mut ranges) {
            return;
        }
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

    /// Gives `ranges` to the fetcher, unless the page cache serves this file better. Says whether it took them.
    pub fn plan(&self, ranges: &mut dyn Iterator<Item = Range<u64>>) -> bool {
        let mut ranges = ranges.filter(|range| !range.is_empty() && self.holds(range));
        match (&self.0.content, &self.0.pace) {
            _ if self.0.whole.is_some() => false,
            (Some(content), _) => (content.will_need(&mut ranges), true).1,
            (_, Some(pace)) if pace.is_worth_planning() => {
                Fetcher::here().is_some_and(|fetcher| fetcher.plan(&(Arc::new(self.clone()) as _), ranges))
            }
            _ => false,
        }
    }

    /// Starts reading `range`, and says whether it was cached: for a [`ReadAhead`] over many files.
    pub fn fetch(&self, range: Range<u64>) -> bool {
        match &self.0.kept_open {
            _ if self.plan(&mut std::iter::once(range.clone())) => false,
            Some((file, _)) => file.fetch(range),
            None => self.0.read_ahead.is_none() || self.reopen().map_or(true, |file| file.fetch(range)),
        }
    }

    pub(crate) fn whole(&self) -> Option<Bytes> {
        self.0.whole.clone()
    }

    pub(crate) fn content(&self) -> Option<&dyn Content> {
        self.0.content.as_deref()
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

impl Origin for Blob {
    fn id(&self) -> u128 {
        Arc::as_ptr(&self.0).addr() as u128
    }

    fn read(&self, range: Range<u64>, job: &Job<'_>) -> io::Result<Fetched> {
        let bytes = Pace::retrying(job, || self.read_timed(range.clone()))?;
        job.cost.add_request(bytes.len());
        Ok((bytes, self.0.original.ok_or(io::ErrorKind::NotFound)?.0))
    }
}

impl From<Bytes> for Blob {
    fn from(bytes: Bytes) -> Self {
        let (len, storage) = (bytes.len() as u64, Storage::Preloaded);
        Self(Arc::new(Shared { len, storage, whole: Some(bytes), ..Shared::default() }))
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

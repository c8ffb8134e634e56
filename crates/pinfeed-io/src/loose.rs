//! Files that are one sample each, wherever they lie.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pinfeed_core::{Error, Result};
use xxhash_rust::xxh3::xxh3_128;

use crate::fetcher::{self, Fetched, Fetcher, Job, Origin, Pace, WHOLE};
use crate::file::{fetch_file, read_whole};
use crate::object::Object;
use crate::url::is_url;
use crate::{Bytes, Stamp, Storage, os, store};

/// Reads a whole file or object.
pub fn read_file(path: impl AsRef<Path>, storage: Storage) -> Result<Bytes> {
    let path = path.as_ref();
    read_stamped(path, storage).map(|(bytes, _)| bytes).map_err(|cause| Error::file(path, cause))
}

/// As [`read_file`], with the stamp that the file had, for a caller that names it itself.
pub fn read_stamped(path: &Path, storage: Storage) -> io::Result<(Bytes, Stamp)> {
    if is_url(path) { fetcher::read(&Object::new(path, None), WHOLE) } else { read_whole(path, storage) }
}

/// As [`Stamp::of`], for a URL too.
pub fn stamp_of(path: &Path) -> io::Result<Stamp> {
    if is_url(path) { Job::alone(|job| store::stat(path, job)) } else { Stamp::of(path) }
}

/// The way to the bytes of a numbered list of files, whose paths the caller keeps.
pub struct LooseFiles {
    count: usize,
    storage: Storage,
    /// On a network's file system.
    pace: Option<Arc<Pace>>,
    /// For URLs, the version in which each was first seen.
    versions: OnceLock<Box<[OnceLock<Stamp>]>>,
}

impl LooseFiles {
    /// `folder` holds the first of them.
    pub fn new(count: usize, folder: &Path, storage: Storage) -> Self {
        let is_far = os::open(folder).is_ok_and(|folder| !os::file_system(&folder).is_safe_to_map());
        let pace = (is_far && storage == Storage::Mapped).then(Arc::default);
        Self { count, storage, pace, versions: OnceLock::new() }
    }

    fn version(&self, index: usize) -> &OnceLock<Stamp> {
        &self.versions.get_or_init(|| (0..self.count).map(|_| OnceLock::new()).collect())[index]
    }

    /// Notes an object's version from a listing. No other is read.
    pub fn expect(&self, index: usize, stamp: Stamp) {
        self.version(index).get_or_init(|| stamp);
    }

    /// The file's bytes, and the stamp that it had when they were read.
    pub fn read(&self, index: usize, path: PathBuf) -> io::Result<(Bytes, Stamp)> {
        match &self.pace {
            _ if is_url(&path) => {
                let (bytes, stamp) = fetcher::read(&Object::new(&path, self.stamp(index, &path)), WHOLE)?;
                stamp.check_is(*self.version(index).get_or_init(|| stamp)).map(|()| (bytes, stamp))
            }
            Some(pace) if pace.may_be_planned() => {
                fetcher::read(&FarFile { path, pace: pace.clone() }, WHOLE)
            }
            Some(pace) => read_timed(&path, pace),
            None => read_whole(&path, self.storage),
        }
    }

    /// The stamp that [`read`](Self::read) would give, without reading or asking a server.
    pub fn stamp(&self, index: usize, path: &Path) -> Option<Stamp> {
        if is_url(path) { self.version(index).get().copied() } else { Stamp::of(path).ok() }
    }

    /// Starts reading a file, unless it `is_held` in another cache. Says whether there was no need.
    pub fn fetch(&self, index: usize, path: PathBuf, is_held: impl Fn(Stamp) -> bool) -> bool {
        let plan =
            |origin: Arc<dyn Origin>| Fetcher::here().is_some_and(|fetcher| fetcher.plan(&origin, [WHOLE]));
        if is_url(&path) {
            let stamp = self.stamp(index, &path);
            if !stamp.is_some_and(is_held) {
                plan(Arc::new(Object::new(&path, stamp)));
            }
            return false;
        }
        let far = self.pace.clone().filter(|pace| pace.is_worth_planning());
        let is_planned = far.is_some_and(|pace| plan(Arc::new(FarFile { path: path.clone(), pace })));
        !is_planned && (self.storage != Storage::Mapped || fetch_file(&path, is_held))
    }
}

/// A file on a network's file system, where even opening it is a round trip.
struct FarFile {
    path: PathBuf,
    pace: Arc<Pace>,
}

impl Origin for FarFile {
    fn id(&self) -> u128 {
        xxh3_128(self.path.as_os_str().as_encoded_bytes())
    }

    fn read(&self, _: Range<u64>, job: &Job<'_>) -> io::Result<Fetched> {
        let fetched = Pace::retrying(job, || read_timed(&self.path, &self.pace))?;
        job.cost.add_request(fetched.0.len());
        Ok(fetched)
    }
}

fn read_timed(path: &Path, pace: &Pace) -> io::Result<Fetched> {
    pace.time(|| read_whole(path, Storage::Mapped), |(bytes, _)| bytes.len())
}

//! An object behind a URL: read as one version, through the disk cache and the fetcher.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_128;

use crate::disk_cache::DiskCache;
use crate::fetcher::{self, Fetched, Fetcher, Job, Origin, WHOLE};
use crate::options::{has_disk_cache, settings};
use crate::stamp::Entry;
use crate::{Block, Bytes, Content, Stamp, store, url};

/// Under an order by blocks, reads of less than `SMALL_READ` come from pages of this length.
const PAGE: u64 = 1 << 20;
const SMALL_READ: u64 = 16 << 10;

/// What a folder holds, on a disk or behind a URL, in no order.
pub fn list(folder: &Path) -> io::Result<Vec<Entry>> {
    if url::is_url(folder) {
        return store::list(folder);
    }
    let entry = |entry: io::Result<std::fs::DirEntry>| {
        let (entry, stamp) = (entry?, None);
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        Ok(Entry { name, is_folder: kind.is_dir() || kind.is_symlink() && entry.path().is_dir(), stamp })
    };
    std::fs::read_dir(folder)?.map(entry).collect()
}

pub(crate) struct Object {
    url: PathBuf,
    id: u128,
    /// The only version that may be read, if one has been seen.
    stamp: Option<Stamp>,
}

impl Object {
    pub fn new(url: &Path, stamp: Option<Stamp>) -> Self {
        Self { url: url.into(), id: xxh3_128(url.as_os_str().as_encoded_bytes()), stamp }
    }

    fn download(&self, range: Range<u64>, stamp: Option<Stamp>, job: &Job<'_>) -> io::Result<Fetched> {
        store::get(&self.url, (range != WHOLE).then_some(range), stamp, job)
    }
}

impl Origin for Object {
    fn id(&self) -> u128 {
        self.id
    }

    fn is_at_hand(&self, range: &Range<u64>) -> bool {
        let has = |cache: &DiskCache| Some(cache.start_reading(key_of(self.stamp?, range)?));
        settings().disk_cache.as_ref().and_then(has).unwrap_or(false)
    }

    /// A later run would not find a joined range in the disk cache.
    fn may_join(&self) -> bool {
        !has_disk_cache()
    }

    fn read(&self, range: Range<u64>, job: &Job<'_>) -> io::Result<Fetched> {
        let settings = settings();
        let Some(cache) = &settings.disk_cache else { return self.download(range, self.stamp, job) };
        let stamp = self.stamp.map_or_else(|| store::stat(&self.url, job), Ok)?;
        let key = key_of(stamp, &range);
        if let Some(bytes) = key.and_then(|key| cache.get(key)) {
            job.cost.disk_hits.fetch_add(1, Relaxed);
            return Ok((bytes, stamp));
        }
        let fetched = self.download(range, Some(stamp), job)?;
        match key.map(|key| cache.put(key, &fetched.0)) {
            Some(Ok(false)) => _ = job.cost.not_kept.fetch_add(1, Relaxed),
            Some(Err(cause)) => drop(job.cost.disk_failure.set(cause.to_string())),
            Some(Ok(true)) | None => {}
        }
        Ok(fetched)
    }
}

fn key_of(stamp: Stamp, range: &Range<u64>) -> Option<u128> {
    stamp.key([range.start, range.end].map(u64::to_le_bytes).as_flattened())
}

/// A big object, of which ranges are read.
pub(crate) struct OpenObject {
    object: Arc<Object>,
    stamp: Stamp,
    pages: OnceLock<Box<[OnceLock<Block<Bytes>>]>>,
}

impl OpenObject {
    pub fn open(url: &Path) -> io::Result<Self> {
        let stamp = Job::alone(|job| store::stat(url, job))?;
        Ok(Self { object: Arc::new(Object::new(url, Some(stamp))), stamp, pages: OnceLock::new() })
    }

    /// The page that holds all of `range`, with its own range, if reading that is better.
    fn page_of(&self, range: &Range<u64>, fetcher: &Fetcher) -> Option<(&Block<Bytes>, Range<u64>)> {
        // More would be a table of pages that no real object needs.
        let (number, count) =
            (range.start / PAGE, Some(self.len().div_ceil(PAGE)).filter(|&count| count < 1 << 24)?);
        (fetcher.is_by_blocks() && range.end - range.start < SMALL_READ).then(|| {
            let pages = self.pages.get_or_init(|| (0..count).map(|_| OnceLock::new()).collect());
            // Pages overlap, so that no small read needs two.
            let page = number * PAGE..self.len().min((number + 1) * PAGE + SMALL_READ);
            (pages[number as usize].get_or_init(Block::default), page)
        })
    }
}

impl Content for OpenObject {
    fn len(&self) -> u64 {
        self.stamp.len()
    }

    fn stamp(&self) -> Option<Stamp> {
        Some(self.stamp)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        let read = |range| fetcher::read(&*self.object, range).map(|(bytes, _)| bytes);
        let Some((block, page)) = Fetcher::here().and_then(|fetcher| self.page_of(&range, &fetcher)) else {
            return read(range);
        };
        let bytes = block.get(|| read(page.clone()).map(|bytes| (bytes, page.end - page.start)))?;
        Ok(bytes[(range.start - page.start) as usize..(range.end - page.start) as usize].to_vec().into())
    }

    fn read_once(&self, range: Range<u64>) -> io::Result<Bytes> {
        Job::alone(|job| self.object.download(range, Some(self.stamp), job)).map(|(bytes, _)| bytes)
    }

    fn will_need(&self, ranges: &mut dyn Iterator<Item = Range<u64>>) {
        let Some(fetcher) = Fetcher::here() else { return };
        let to_fetch = |range: Range<u64>| match self.page_of(&range, &fetcher) {
            Some((block, page)) => (!block.is_held()).then_some(page),
            None => Some(range),
        };
        fetcher.plan(&(self.object.clone() as _), ranges.filter_map(to_fetch));
    }
}

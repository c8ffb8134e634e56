//! How much is fetched at once, and what is kept.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::RwLock;
use pinfeed_core::{Error, Result};

use crate::disk_cache::DiskCache;

const MAX_REQUESTS: usize = 8192;

static APPLIED: LazyLock<RwLock<Arc<Settings>>> = LazyLock::new(Default::default);

/// How data is fetched from URLs and slow file systems. None of it changes a batch.
///
/// Like credentials, the options hold for the whole process: [`apply`](Self::apply) them before opening the data.
///
/// ```no_run
/// # use pinfeed_io::FetchOptions;
/// FetchOptions::new().disk_cache("/scratch/pinfeed", 200 << 30).apply()?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FetchOptions {
    pub(crate) budget: u64,
    pub(crate) block_budget: u64,
    pub(crate) requests: usize,
    #[cfg_attr(not(feature = "remote"), allow(dead_code))]
    pub(crate) patience: Duration,
    disk_cache: Option<(PathBuf, u64)>,
}

impl Default for FetchOptions {
    fn default() -> Self {
        let patience = Duration::from_secs(120);
        Self { budget: 512 << 20, block_budget: 2 << 30, requests: 256, patience, disk_cache: None }
    }
}

impl FetchOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most RAM that a loader fills ahead of its workers. The default is 512 MiB.
    pub fn budget(self, bytes: u64) -> Self {
        Self { budget: bytes, ..self }
    }

    /// The most RAM for inflated shards and decoded parts of tables, in the whole process. The default is 2 GiB.
    pub fn block_budget(self, bytes: u64) -> Self {
        Self { block_budget: bytes, ..self }
    }

    /// The most reads that a loader has under way, from 1 to 8,192. The default is 256.
    pub fn requests(self, count: usize) -> Self {
        Self { requests: count, ..self }
    }

    /// How long a request is tried again while its server is busy, stalled or gone. The default is 2 minutes.
    pub fn patience(self, time: Duration) -> Self {
        Self { patience: time, ..self }
    }

    /// Keeps at most `bytes` of what comes from URLs in `folder`, for later epochs, runs and other ranks.
    pub fn disk_cache(self, folder: impl Into<PathBuf>, bytes: u64) -> Self {
        Self { disk_cache: Some((folder.into(), bytes)), ..self }
    }

    /// Puts these options in place of any earlier ones, and makes the cache's folder.
    pub fn apply(self) -> Result<()> {
        if !(1..=MAX_REQUESTS).contains(&self.requests) {
            return Err(Error::argument(format!(
                "`requests` is from 1 to {MAX_REQUESTS}, not {}",
                self.requests
            )));
        }
        let open = |(folder, bytes): &(PathBuf, u64)| {
            let failed = |cause| Error::file(folder, format!("this cannot be a disk cache: {cause}"));
            DiskCache::open(folder, *bytes).map_err(failed)
        };
        let disk_cache = self.disk_cache.as_ref().map(open).transpose()?;
        *APPLIED.write() = Arc::new(Settings { options: self, disk_cache });
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Settings {
    pub options: FetchOptions,
    pub disk_cache: Option<DiskCache>,
}

pub(crate) fn settings() -> Arc<Settings> {
    APPLIED.read().clone()
}

/// Whether what comes from URLs is kept on a disk, under the range that was asked for.
pub fn has_disk_cache() -> bool {
    APPLIED.read().disk_cache.is_some()
}

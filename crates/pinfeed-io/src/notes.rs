//! What was learned by reading through a file, kept for later runs under the file's version.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::disk_cache::DiskCache;
use crate::options::settings;
use crate::{Blob, Bytes, url};

const USERS_CACHE_BYTES: u64 = 1 << 30;

/// For URLs, where there is no disk cache or it is full.
static USERS_CACHE: LazyLock<Option<DiskCache>> = LazyLock::new(|| {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(".cache")))?;
    DiskCache::open(&folder.join("pinfeed/notes"), USERS_CACHE_BYTES).ok()
});

/// The note of this `kind`, which names its format too.
pub fn recall(kind: &str, file: &Blob) -> Option<Bytes> {
    in_caches(kind, file, |cache, key| cache.get(key))
}

/// Keeps a note if it can.
pub fn keep(kind: &str, file: &Blob, note: impl Fn() -> Vec<u8>) {
    in_caches(kind, file, |cache, key| cache.put(key, &note()).ok().filter(|&is_kept| is_kept));
}

fn in_caches<T>(kind: &str, file: &Blob, action: impl Fn(&DiskCache, u128) -> Option<T>) -> Option<T> {
    let act = |cache: &DiskCache| action(cache, file.stamp()?.key(kind.as_bytes())?);
    let chosen = settings().disk_cache.as_ref().and_then(act);
    chosen.or_else(|| url::is_url(file.path()).then(|| act(USERS_CACHE.as_ref()?))?)
}

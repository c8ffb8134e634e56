//! Decoded pixels, kept before any transform.
//!
//! It fills once and evicts nothing: under a shuffle, what was used last is no likelier to come next.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pinfeed_core::BoxError;
use pinfeed_core::internal::ExtensionUsage;

use super::Key;
use super::table::Table;

pub struct Cache {
    table: Table,
    files: AtomicU64,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl Cache {
    pub fn new(budget: u64, files: usize) -> Result<Option<Self>, BoxError> {
        let table = Table::new(budget, files).map_err(|error| {
            format!("cannot reserve {budget} bytes for the cache: {error}; lower `cache`")
        })?;
        Ok(table.map(|table| Self { table, files: 0.into(), hits: 0.into(), misses: 0.into() }))
    }

    pub fn get(&self, key: Key) -> Option<&[u8]> {
        let rgb = self.table.get(key);
        if rgb.is_some() { &self.hits } else { &self.misses }.fetch_add(1, Relaxed);
        rgb
    }

    pub fn has_room(&self, len: usize) -> bool {
        len + Table::OVERHEAD <= self.table.free_bytes()
    }

    pub fn insert(&self, key: Key, rgb: &[u8]) {
        self.files.fetch_add(self.table.insert(key, rgb).into(), Relaxed);
    }

    pub fn report(&self, usage: &mut ExtensionUsage) {
        usage.memory.push(("cache", self.table.used_bytes() as u64));
        let counts =
            [("cache_files", &self.files), ("cache_hits", &self.hits), ("cache_misses", &self.misses)];
        usage.counts.extend(counts.map(|(name, count)| (name, count.load(Relaxed))));
    }
}

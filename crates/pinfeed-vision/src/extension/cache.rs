//! Decoded pixels, kept before any transform.
//!
//! It fills once and evicts nothing: under a shuffle, what was used last is no likelier to come next.
//! Pixels are kept under the key of their file's content. An *alias* leads there from the key of the
//! file's stamp, so that the file need not be read.

use std::hash::Hash;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use pinfeed_core::internal::{ExtensionUsage, SourceFacts};
use pinfeed_core::{BoxError, Launch};

use super::Key;
use super::counter::Counter;
use super::ranks::{SharedMemory, share};
use super::table::Table;

/// What an alias holds of the file's header: its height, width, format and orientation.
pub type Header = [u32; 4];

/// The key of the content, and the header.
type Alias = [[u8; 16]; 2];

pub struct Cache {
    table: Table,
    /// `None` unless the machine has several ranks.
    shared: Option<io::Result<SharedMemory>>,
    pub hits: Counter,
    pub misses: Counter,
}

impl Cache {
    /// `None` if the budget holds nothing.
    pub fn new(budget: u64, files: usize, source: SourceFacts) -> Result<Option<Self>, BoxError> {
        let records = files.saturating_mul(2);
        let has_peers = Launch::from_env().is_ok_and(|launch| launch.local_world() > 1);
        let shared =
            (has_peers && budget > 0).then(|| share(Self::name((budget, source)), Table::len_for(budget)));
        let memory = shared.as_ref().and_then(|shared| Some(&shared.as_ref().ok()?.file));
        let table = Table::in_file(memory, budget, records).map_err(|error| {
            format!("cannot reserve {budget} bytes for the cache: {error}; lower `cache`")
        })?;
        Ok(table.map(|table| Self { table, shared, hits: Counter::default(), misses: Counter::default() }))
    }

    /// Equal only where the same program would lay out the same table.
    fn name(settings: impl Hash) -> String {
        let program = pinfeed_files::Stamp::of("/proc/self/exe").ok();
        let key = Key::of_value((env!("CARGO_PKG_VERSION"), program, settings));
        format!("pinfeed-cache-{:032x}", u128::from_be_bytes(key.0))
    }

    pub fn get(&self, content: Key) -> Option<&[u8]> {
        self.table.get(content)
    }

    /// Whether `len` bytes of pixels fit, with their alias.
    pub fn has_room(&self, len: usize) -> bool {
        len + size_of::<Alias>() + 2 * Table::OVERHEAD <= self.table.free_bytes()
    }

    /// Says whether `content` has pixels now.
    pub fn insert(&self, content: Key, rgb: &[u8]) -> bool {
        if self.table.insert(content, rgb) {
            self.table.tally().fetch_add(1, Relaxed);
        }
        self.get(content).is_some()
    }

    /// `content` must have pixels. `header` is called only if the alias is new and fits.
    pub fn add_alias(&self, alias: Key, content: Key, header: impl FnOnce() -> Header) {
        if size_of::<Alias>() + Table::OVERHEAD <= self.table.free_bytes() && self.table.get(alias).is_none()
        {
            self.table.insert(alias, [content.0, bytemuck::cast(header())].as_flattened());
        }
    }

    pub fn resolve(&self, alias: Key) -> Option<(Key, Header)> {
        let [content, header]: Alias = bytemuck::pod_read_unaligned(self.table.get(alias)?);
        Some((Key(content), bytemuck::cast(header)))
    }

    pub fn report(&self, usage: &mut ExtensionUsage) {
        let (files, hits, misses) =
            (self.table.tally().load(Relaxed) as u64, self.hits.total(), self.misses.total());
        usage.memory.push(("cache", self.table.used_bytes() as u64));
        usage.counts.extend([("cache_files", files), ("cache_hits", hits), ("cache_misses", misses)]);
        if hits + misses == 0 {
            let warning = "`.cache()` has nothing to cache: it keeps the decoded pixels of image files, and this \
                           loader has decoded none; leave it out";
            usage.warnings.push(("cache_unused", warning.into()));
        } else if files == 0 {
            usage.warnings.push(Self::too_small((self.table.used_bytes() + self.table.free_bytes()) as u64));
        }
        if let Some(Err(cause)) = &self.shared {
            let warning =
                format!("this rank has a cache of its own, as it cannot share the machine's: {cause}");
            usage.warnings.push(("cache_not_shared", warning));
        }
    }

    pub fn too_small(budget: u64) -> (&'static str, String) {
        let warning =
            format!("no picture fits in `.cache({budget})`: the budget is in bytes, and a pixel takes 3");
        ("cache_too_small", warning)
    }
}

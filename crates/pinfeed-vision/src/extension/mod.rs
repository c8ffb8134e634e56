//! What a loader's workers share about image files: the seek index, the cache and the limit on pixels.

mod cache;
mod counter;
mod entered;
mod index;
mod index_format;
mod key;
mod learned;
mod options;
mod ranks;
mod table;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use cache::Cache;
pub use entered::ThreadCache;
pub use index::{Lookup, SeekIndex};
pub use key::Key;
pub use learned::LearnedIndex;
pub use options::ImageOptions;
use pinfeed_core::internal::{Extension, ExtensionUsage, SourceFacts};
use pinfeed_core::{BoxError, Verdict};

use crate::pixels::BufferPool;

/// Row starts, and a few entries more, for the 1.28 million files of ImageNet.
pub const DEFAULT_INDEX_BUDGET: u64 = 1 << 30;

/// 16,384 pixels square, which is above any camera.
pub const DEFAULT_MAX_PIXELS: u64 = 1 << 28;

/// How many files a stream, which has no length, is taken to have.
const FILES_IN_A_STREAM: usize = 1 << 20;

/// A loader's extension for images.
pub struct ImageExtension {
    cache_budget: u64,
    index_budget: u64,
    index_file: Option<PathBuf>,
    max_pixels: u64,
    may_reduce: bool,
    cache: Option<Arc<Cache>>,
    index: SeekIndex,
    pub buffers: BufferPool,
}

impl Default for ImageExtension {
    fn default() -> Self {
        Self {
            cache_budget: 0,
            index_budget: DEFAULT_INDEX_BUDGET,
            index_file: None,
            max_pixels: DEFAULT_MAX_PIXELS,
            may_reduce: false,
            cache: None,
            index: SeekIndex::default(),
            buffers: BufferPool::default(),
        }
    }
}

impl ImageExtension {
    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_deref()
    }

    pub fn index(&self) -> &SeekIndex {
        &self.index
    }

    pub fn may_reduce(&self) -> bool {
        self.may_reduce
    }

    pub fn pixel_limit(&self) -> u64 {
        self.max_pixels
    }
}

impl Extension for ImageExtension {
    fn open(&mut self, source: SourceFacts) -> Result<(), BoxError> {
        if self.may_reduce && self.cache_budget > 0 {
            return Err(
                "`reduced_decode` does not go with `cache`: a picture's pixels would depend on whether \
                        it was cached; choose one"
                    .into(),
            );
        }
        let files = source.samples.unwrap_or(FILES_IN_A_STREAM);
        self.cache = Cache::new(self.cache_budget, files, source)?.map(Arc::new);
        self.index = match &self.index_file {
            Some(path) => SeekIndex::mapped(path)?,
            None => SeekIndex::learning(LearnedIndex::new(self.index_budget, files)?),
        };
        Ok(())
    }

    fn enter(self: Arc<Self>) -> Option<Box<dyn Any>> {
        Some(Box::new(ThreadCache::enter(self.cache.clone()?)))
    }

    fn usage(&self) -> ExtensionUsage {
        let mut usage = ExtensionUsage::default();
        self.index.report(&mut usage);
        if let Some(cache) = &self.cache {
            cache.report(&mut usage);
        } else if self.cache_budget > 0 {
            usage.warnings.push(Cache::too_small(self.cache_budget));
        } else if !usage.memory.is_empty() {
            // Only a loader that has decoded JPEGs has an index.
            let advice = "every core is decoding: keep decoded pictures in memory with `.cache(bytes)`";
            usage.advice.push((Verdict::Decode, advice.into()));
        }
        usage
    }
}

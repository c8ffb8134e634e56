//! What a loader's workers share about image files: the seek index, the cache and the limit on pixels.

mod build;
mod cache;
mod index;
mod index_format;
mod learned;
mod options;
mod table;

use std::path::PathBuf;

pub use build::{IndexBuilder, IndexSummary};
use cache::Cache;
pub use index::{Lookup, SeekIndex};
use learned::LearnedIndex;
pub use options::ImageOptions;
use pinfeed_core::internal::{Extension, ExtensionUsage, SourceFacts};
use pinfeed_core::{BoxError, Verdict};

/// Row starts, and a few entries more, for the 1.28 million files of ImageNet.
pub const DEFAULT_INDEX_BUDGET: u64 = 1 << 30;

/// 16,384 pixels square, which is above any camera.
const DEFAULT_MAX_PIXELS: u64 = 1 << 28;

/// How many files a stream, which has no length, is taken to have.
const FILES_IN_A_STREAM: usize = 1 << 20;

/// A hash of a file's whole content: XXH3-128, most significant byte first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key([u8; 16]);

impl Key {
    /// The key of a file with this content.
    pub fn of(content: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(content).to_be_bytes())
    }

    fn low_bits(self) -> u64 {
        u128::from_be_bytes(self.0) as u64
    }
}

/// A loader's extension for images.
pub struct ImageExtension {
    cache_budget: u64,
    index_budget: u64,
    index_file: Option<PathBuf>,
    max_pixels: u64,
    cache: Option<Cache>,
    index: SeekIndex,
}

impl Default for ImageExtension {
    fn default() -> Self {
        Self {
            cache_budget: 0,
            index_budget: DEFAULT_INDEX_BUDGET,
            index_file: None,
            max_pixels: DEFAULT_MAX_PIXELS,
            cache: None,
            index: SeekIndex::default(),
        }
    }
}

impl ImageExtension {
    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    pub fn index(&self) -> &SeekIndex {
        &self.index
    }

    pub fn pixel_limit(&self) -> u64 {
        self.max_pixels
    }
}

impl Extension for ImageExtension {
    fn open(&mut self, source: SourceFacts) -> Result<(), BoxError> {
        let files = source.samples.unwrap_or(FILES_IN_A_STREAM);
        self.cache = Cache::new(self.cache_budget, files)?;
        self.index = match &self.index_file {
            Some(path) => SeekIndex::mapped(path)?,
            None => SeekIndex::learning(LearnedIndex::new(self.index_budget, files)?),
        };
        Ok(())
    }

    fn usage(&self) -> ExtensionUsage {
        let mut usage = ExtensionUsage::default();
        self.index.report(&mut usage);
        if let Some(cache) = &self.cache {
            cache.report(&mut usage);
        } else if !usage.memory.is_empty() {
            // Only a loader that has decoded JPEGs has an index.
            let advice = "every core is decoding: keep decoded pictures in memory with `.cache(bytes)`";
            usage.advice.push((Verdict::Decode, advice.into()));
        }
        usage
    }
}

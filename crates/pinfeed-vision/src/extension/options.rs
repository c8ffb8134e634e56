//! The loader's options for images.

use std::path::PathBuf;

use pinfeed_core::LoaderBuilder;
use pinfeed_core::internal::extension_mut;

use super::ImageExtension;

/// The methods of a [`LoaderBuilder`] that concern [`Image`](crate::Image)s, from any source.
///
/// The cache and the index know a file by a hash of its whole content, and neither changes a batch.
pub trait ImageOptions: Sized + Sealed {
    /// Keeps decoded pixels, before any transform, in at most `bytes` of RAM that all workers share.
    ///
    /// The cache fills once and evicts nothing. A cached file is not read again while its inode, size and times
    /// stay the same. Ranks on one machine share one cache, and so one budget. It is off by default.
    #[must_use]
    fn cache(self, bytes: u64) -> Self;

    /// The most RAM for the seek index, which is learned as JPEGs are first read, and makes later reads
    /// faster. The default is 1 GiB, of which only what is needed is touched. 0 turns the index off.
    #[must_use]
    fn index_budget(self, bytes: u64) -> Self;

    /// Maps a seek index from `pinfeed index` or [`IndexBuilder`](crate::IndexBuilder), and learns none.
    ///
    /// A damaged index file is an error from `build`. JPEGs that it does not know are decoded without
    /// it, and the loader's report warns of them.
    #[must_use]
    fn index_file(self, path: impl Into<PathBuf>) -> Self;

    /// The most pixels that an image may have, in its file or after any transform. A larger one is an
    /// error before anything is allocated for it. The default is 2^28, or 16,384 pixels square.
    #[must_use]
    fn max_pixels(self, pixels: u64) -> Self;

    /// Lets a JPEG decode at a half, a quarter or an eighth of its size, where its first transform other than
    /// a crop, a flip or `upright` is a bilinear or bicubic resize that shrinks it at least four times.
    ///
    /// That is much faster for large photographs, and changes their pixels slightly. It is off by default,
    /// and does not go with [`cache`](Self::cache).
    #[must_use]
    fn reduced_decode(self, is_allowed: bool) -> Self;
}

pub trait Sealed {}

impl<T, K> Sealed for LoaderBuilder<T, K> {}

impl<T, K> ImageOptions for LoaderBuilder<T, K> {
    fn cache(mut self, bytes: u64) -> Self {
        settings_of(&mut self).cache_budget = bytes;
        self
    }

    fn index_budget(mut self, bytes: u64) -> Self {
        settings_of(&mut self).index_budget = bytes;
        self
    }

    fn index_file(mut self, path: impl Into<PathBuf>) -> Self {
        settings_of(&mut self).index_file = Some(path.into());
        self
    }

    fn max_pixels(mut self, pixels: u64) -> Self {
        settings_of(&mut self).max_pixels = pixels;
        self
    }

    fn reduced_decode(mut self, is_allowed: bool) -> Self {
        settings_of(&mut self).may_reduce = is_allowed;
        self
    }
}

fn settings_of<T, K>(builder: &mut LoaderBuilder<T, K>) -> &mut ImageExtension {
    extension_mut(builder)
}

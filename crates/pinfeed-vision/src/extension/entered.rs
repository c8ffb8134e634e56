//! The cache as a data set's `get` and `will_need` reach it, which have no `Scratch`: through their thread.

use std::cell::RefCell;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use pinfeed_files::Bytes;

use super::Key;
use super::cache::{Cache, Header};

thread_local! {
    static ENTERED: RefCell<Option<ThreadCache>> = const { RefCell::new(None) };
}

/// One thread's hold on a cache. Its images count their references on a cache line of their own.
#[derive(Clone)]
pub struct ThreadCache(Arc<CachePadded<Arc<Cache>>>);

impl ThreadCache {
    /// Makes `cache` this thread's, until the result is dropped.
    pub(super) fn enter(cache: Arc<Cache>) -> Entered {
        Entered { outer: ENTERED.replace(Some(Self(Arc::new(cache.into())))) }
    }

    /// The cache of the loader that this thread works for, if it has one.
    pub fn current() -> Option<Self> {
        ENTERED.try_with(|entered| entered.borrow().clone()).ok()?
    }

    pub fn holds(&self, alias: Key) -> bool {
        self.0.resolve(alias).is_some()
    }

    /// The file's header, and its pixels, which keep the cache alive.
    pub fn recall(self, alias: Key) -> Option<(Header, Bytes)> {
        let (content, header) = self.0.resolve(alias)?;
        Some((header, Bytes::from_owner(CachedPixels(self, content))))
    }
}

struct CachedPixels(ThreadCache, Key);

impl AsRef<[u8]> for CachedPixels {
    fn as_ref(&self) -> &[u8] {
        self.0.0.get(self.1).expect("an alias is added after its pixels")
    }
}

pub(super) struct Entered {
    /// A loader with no workers may run inside another's.
    outer: Option<ThreadCache>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        let _ = ENTERED.try_with(|entered| entered.replace(self.outer.take()));
    }
}

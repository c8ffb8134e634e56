//! Handing out views of the same bytes to many threads, with no count that they all write.

use crossbeam_utils::CachePadded;
use thread_local::ThreadLocal;

use crate::Bytes;

/// Bytes whose slices count their references by the thread that took them.
pub struct SliceSource {
    bytes: Bytes,
    /// The same bytes, each under a count of its own.
    of_thread: ThreadLocal<Bytes>,
}

/// Its alignment keeps the count that comes before it off other threads' cache lines.
struct Owner(CachePadded<Bytes>);

impl AsRef<[u8]> for Owner {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl SliceSource {
    /// A source of slices of `bytes`.
    pub fn new(bytes: Bytes) -> Self {
        Self { bytes, of_thread: ThreadLocal::new() }
    }

    /// All the bytes, to slice on this thread.
    #[inline]
    pub fn bytes(&self) -> &Bytes {
        self.of_thread.get_or(|| Bytes::from_owner(Owner(self.bytes.clone().into())))
    }
}

//! A shared view of bytes, whoever owns them.

use std::fmt;
use std::ops::{Deref, RangeBounds};

/// Immutable bytes that are cheap to clone and to slice.
///
/// They are a view of a mapped file, of a buffer that a file was read into, or of a `Vec`, and keep it alive.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Bytes(::bytes::Bytes);

impl Bytes {
    /// The bytes of `owner`, without a copy: a mapping of your own, or another library's buffer.
    ///
    /// `owner` is asked for its bytes once, and is dropped with the last clone or slice of them.
    ///
    /// ```
    /// # use pinfeed_io::Bytes;
    /// let record: std::sync::Arc<[u8]> = b"header, then a picture".as_slice().into();
    /// let picture = Bytes::from_owner(record).slice(15..);
    /// assert_eq!(&*picture, b"picture");
    /// ```
    pub fn from_owner(owner: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self(::bytes::Bytes::from_owner(owner))
    }

    /// A part of these bytes, without a copy.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as indexing a slice does.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Bytes {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<&'static [u8]> for Bytes {
    fn from(bytes: &'static [u8]) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bytes({} bytes)", self.len())
    }
}

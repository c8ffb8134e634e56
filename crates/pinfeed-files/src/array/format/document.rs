//! A pickle, with all that its arrays can refer to.

use std::collections::HashMap;
use std::sync::Arc;

use super::archive::Entry;
use super::pickle::Pickle;
use crate::array::layout::ByteOrder;
use crate::array::stored::Region;

/// A pickle with the bytes that it was read from.
pub(super) struct Document<'a> {
    pub pickle: &'a Pickle<'a>,
    pub bytes: &'a [u8],
    /// Where `bytes` start.
    pub region: &'a Region,
    pub storages: &'a Storages,
}

/// A file's storages, by their keys.
pub(super) struct Storages {
    pub by_key: HashMap<Vec<u8>, Arc<Entry>>,
    pub order: ByteOrder,
}

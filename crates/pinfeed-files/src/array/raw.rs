//! Opening files that have no header: records, and plain values.

use std::path::Path;

use pinfeed_core::{Element, Result};

use super::any::Origin;
use super::format::{self, Member};
use super::layout::{ByteOrder, Layout};
use super::stored::{Region, Stored};
use super::{AnyArray, ArrayFile, Records};
use crate::{Blob, Storage};

impl Records {
    /// Opens a file, which must hold a whole number of records.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<ArrayFile> {
        self.open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(&self, path: impl AsRef<Path>, storage: Storage) -> Result<ArrayFile> {
        let fields = self.read(Blob::open(&path, storage)?)?;
        let members = fields.into_iter().map(|(name, field)| Member::ready(name, Ok(field)));
        Ok(ArrayFile::new(path.as_ref(), members.collect()))
    }

    /// A file of nothing but values of type `E`.
    pub(crate) fn values<E: Element>(blob: Blob) -> Result<AnyArray> {
        let (size, length) = (E::DTYPE.size() as u64, blob.len());
        let file = Region::from(blob.clone());
        let stored = format::check_is_raw(&file).and_then(|()| {
            if length % size != 0 {
                return Err(format!(
                    "it is cut short, or does not hold {}: its {length} bytes end in part of a value",
                    E::DTYPE
                ));
            }
            file.place(Layout::row_major(E::DTYPE, ByteOrder::Little, vec![(length / size) as usize], 0)?)
        });
        AnyArray::new(
            Origin::File { path: blob.path().into(), member: None, warnings: Vec::new() },
            stored.map_err(|cause| blob.error(cause))?,
        )
    }

    fn read(&self, blob: Blob) -> Result<Vec<(String, Stored)>> {
        let file = Region::from(blob);
        // A header that the user skips may be that of any format.
        let checked = if self.header == 0 { format::check_is_raw(&file) } else { Ok(()) };
        checked.and_then(|()| self.place(&file)).map_err(|cause| file.blob.error(cause))
    }
}

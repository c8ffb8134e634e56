//! Files of fixed-size records, whose layout the user gives.

use std::path::Path;

use pinfeed_core::{DType, Element, Result};

use super::any::Origin;
use super::format::{self, Member};
use super::layout::{ByteOrder, Layout};
use super::stored::{Region, Stored};
use super::{AnyArray, ArrayFile};
use crate::{Blob, Storage};

/// The layout of a file of raw records. Each field becomes an array with a row for each record.
///
/// Fields follow each other with no padding, and are little-endian unless told otherwise.
///
/// ```no_run
/// # use pinfeed_files::Records;
/// let file = Records::new().field::<i32>("label", &[]).field::<f32>("points", &[1024, 3]).open("clouds.bin")?;
/// let points = file.array::<f32>("points")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Records {
    header: u64,
    is_big_endian: bool,
    fields: Vec<RecordField>,
}

#[derive(Clone, Debug)]
struct RecordField {
    /// `None` for padding.
    name: Option<String>,
    dtype: DType,
    shape: Vec<usize>,
}

impl Records {
    /// A layout with no fields yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a field of `E` with this shape. The shape of a single number is `&[]`.
    pub fn field<E: Element>(mut self, name: &str, shape: &[usize]) -> Self {
        self.fields.push(RecordField { name: Some(name.into()), dtype: E::DTYPE, shape: shape.into() });
        self
    }

    /// Adds `bytes` that are not read to each record.
    pub fn padding(mut self, bytes: usize) -> Self {
        self.fields.push(RecordField { name: None, dtype: DType::U8, shape: vec![bytes] });
        self
    }

    /// Skips `bytes` at the start of the file.
    pub fn header(self, bytes: u64) -> Self {
        Self { header: bytes, ..self }
    }

    /// Reads every field as big-endian.
    pub fn big_endian(self) -> Self {
        Self { is_big_endian: true, ..self }
    }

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
            Origin::File { path: blob.path().into(), member: None },
            stored.map_err(|cause| blob.error(cause))?,
        )
    }

    fn read(&self, blob: Blob) -> Result<Vec<(String, Stored)>> {
        let file = Region::from(blob);
        // A header that the user skips may be that of any format.
        let checked = if self.header == 0 { format::check_is_raw(&file) } else { Ok(()) };
        checked.and_then(|()| self.place(&file)).map_err(|cause| file.blob.error(cause))
    }

    /// Each field's name and array.
    pub(super) fn place(&self, file: &Region) -> Result<Vec<(String, Stored)>, String> {
        let order = if self.is_big_endian { ByteOrder::Big } else { ByteOrder::Little };
        let (mut in_record, mut size) = (Vec::new(), 0);
        for RecordField { name, dtype, shape } in &self.fields {
            let layout = Layout::row_major(*dtype, order, shape.clone(), size)?;
            size = layout.end;
            in_record.extend(name.clone().map(|name| (name, layout)));
        }
        let count = self.count(file.len(), size)?;
        let body = file.part(self.header, count * size).expect("the records were counted in the file");
        let every_record = |(name, field): (String, Layout)| {
            let shape = [&[count as usize], &field.shape[..]].concat();
            let strides = [&[size as usize], &field.strides[..]].concat();
            let start = if count == 0 { 0 } else { field.start };
            Ok((name, body.place(Layout::strided(field.dtype, order, shape, strides, start)?)?))
        };
        in_record.into_iter().map(every_record).collect()
    }

    fn count(&self, length: u64, size: u64) -> Result<u64, String> {
        let header = self.header;
        match length.checked_sub(header) {
            _ if size == 0 => Err("its records were given no bytes; add a field to `Records`".into()),
            None => Err(format!("it has {length} bytes, fewer than its header of {header}")),
            Some(body) if body % size == 0 => Ok(body / size),
            Some(body) => Err(format!(
                "it is cut short, or its records are not {size} bytes long: {} bytes are left after {} records",
                body % size,
                body / size
            )),
        }
    }
}

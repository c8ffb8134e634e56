//! Files of fixed-size records, whose layout the user gives.

use pinfeed_core::{DType, Element};

use super::layout::{ByteOrder, Layout};
use super::stored::{Region, Stored};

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
    pub(super) header: u64,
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

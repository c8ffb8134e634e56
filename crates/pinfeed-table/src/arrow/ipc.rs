//! Arrow's own files: the stream that `save_to_disk` writes, and Feather's, which has the same inside.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::root_as_message;
use arrow_schema::SchemaRef;
use pinfeed_core::BoxError;
use pinfeed_io::{Blob, Block, check_block_size};

use super::{FEATURES, cell_of, check_type};
use crate::Cell;
use crate::part::{Part, ends_of, locate, without_panic};

const FILE_MARK: &[u8; 8] = b"ARROW1\0\0";
const MESSAGE_MARK: [u8; 4] = [0xff; 4];
const MAX_HEADER_BYTES: u32 = 256 << 20;

pub struct ArrowPart {
    file: Blob,
    schema: SchemaRef,
    names: Vec<String>,
    dictionaries: HashMap<i64, ArrayRef>,
    batches: Vec<Batch>,
    ends: Vec<usize>,
}

struct Batch {
    header: Vec<u8>,
    body: Range<u64>,
    decoded: Block<RecordBatch>,
}

impl ArrowPart {
    pub fn open(file: Blob) -> Result<Self, BoxError> {
        let mut reader = file.scanner();
        let mut mark = [0; 8];
        let start = if reader.read_exact(&mut mark).is_ok() && mark == *FILE_MARK { 8 } else { 0 };
        reader.seek(SeekFrom::Start(start))?;
        let (mut schema, mut dictionaries, mut batches, mut lens) =
            (None, HashMap::new(), Vec::new(), Vec::new());
        while let Some(header) = next_header(&mut reader)? {
            let message = root_as_message(&header).or(Err("the file is damaged: a header makes no sense"))?;
            let (start, len) = (reader.stream_position()?, u64::try_from(message.bodyLength())?);
            check_block_size("a record batch", len)?;
            let body = start..reader.seek(SeekFrom::Start(start + len))?;
            if let Some(found) = message.header_as_schema() {
                schema = Some(Arc::new(try_fb_to_schema(found)?));
            } else if let (Some(dictionary), Some(schema)) = (message.header_as_dictionary_batch(), &schema) {
                if dictionaries.contains_key(&dictionary.id()) && !dictionary.isDelta() {
                    return Err("a column's dictionary changes within the file; write it as Parquet".into());
                }
                let body = checked_body(&file, body, dictionary.data())?;
                read_dictionary(&body, dictionary, schema, &mut dictionaries, &message.version())?;
            } else if let Some(batch) = message.header_as_record_batch() {
                lens.push(batch.length());
                batches.push(Batch { header, body, decoded: Block::default() });
            }
        }
        let schema = schema.ok_or("this is not an Arrow file: it has no schema")?;
        let names = schema.fields().iter().map(|field| field.name().clone()).collect();
        Ok(Self { file, schema, names, dictionaries, batches, ends: ends_of(lens)? })
    }

    fn decode(&self, Batch { header, body, .. }: &Batch) -> Result<(RecordBatch, u64), BoxError> {
        let message = root_as_message(header).or(Err("a header makes no sense"))?;
        let batch = message.header_as_record_batch().ok_or("a header makes no sense")?;
        let body = checked_body(&self.file, body.clone(), Some(batch))?;
        let decoded = read_record_batch(
            &body,
            batch,
            self.schema.clone(),
            &self.dictionaries,
            None,
            &message.version(),
        )?;
        let held = match batch.compression() {
            Some(_) => decoded.get_array_memory_size(),
            None if self.file.as_slice().is_some() => 0,
            None => body.len(),
        };
        Ok((decoded, held as u64))
    }
}

/// `None` at the end marker. Without one, a file that was cut between two batches would just have fewer rows.
fn next_header(reader: &mut impl Read) -> Result<Option<Vec<u8>>, BoxError> {
    let cut = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::UnexpectedEof => BoxError::from("the file is cut short, or was never closed"),
        _ => error.into(),
    };
    let mut start = [[0; 4]; 2];
    reader.read_exact(start.as_flattened_mut()).map_err(cut)?;
    let len = u32::from_le_bytes(start[1]);
    if start[0] != MESSAGE_MARK || len > MAX_HEADER_BYTES {
        return Err("this is not an Arrow file, or it is damaged".into());
    }
    let mut header = pinfeed_io::zeroed(len as usize)?;
    reader.read_exact(&mut header).map_err(cut)?;
    Ok((len > 0).then_some(header))
}

/// Each compressed buffer starts with its full length, or with -1 if it is stored as it is.
fn checked_body(
    file: &Blob,
    range: Range<u64>,
    batch: Option<arrow_ipc::RecordBatch<'_>>,
) -> Result<Buffer, BoxError> {
    let body = file.read_unnamed(range)?;
    let compressed = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
    let full_len = |buffer: &arrow_ipc::Buffer| {
        let len = body.get(buffer.offset() as usize..)?.first_chunk().filter(|_| buffer.length() > 0)?;
        u64::try_from(i64::from_le_bytes(*len)).ok()
    };
    check_block_size(
        "a record batch",
        compressed.iter().flatten().filter_map(full_len).fold(0, u64::saturating_add),
    )?;
    Ok(bytes::Bytes::from_owner(body).into())
}

impl Part for ArrowPart {
    fn file(&self) -> &Blob {
        &self.file
    }

    fn columns(&self) -> &[String] {
        &self.names
    }

    fn group_ends(&self) -> &[usize] {
        &self.ends
    }

    fn features(&self) -> Option<&str> {
        self.schema.metadata().get(FEATURES).map(String::as_str)
    }

    fn check(&self, column: usize) -> Result<(), BoxError> {
        check_type(self.schema.field(column).data_type())
    }

    fn read(&self, row: usize, columns: &[usize]) -> Result<Vec<Cell>, BoxError> {
        let (batch, row) = locate(&self.ends, row);
        let decoded =
            self.batches[batch].decoded.get(|| without_panic(|| self.decode(&self.batches[batch])))?;
        columns.iter().map(|&column| cell_of(decoded.column(column), row)).collect()
    }

    fn will_need(&self, row: usize, _: &[usize]) {
        let batch = &self.batches[locate(&self.ends, row).0];
        if !batch.decoded.is_held() {
            self.file.will_need([batch.body.clone()]);
        }
    }
}

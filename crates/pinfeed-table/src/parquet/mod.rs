//! Parquet files. A row group's column is decoded whole, unless it holds files, which go page by page.

mod files;
mod onward;
mod reader;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, FieldRef, Schema};
use files::FileColumn;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::file::metadata::{ColumnChunkMetaData, PageIndexPolicy, ParquetMetaDataReader};
use pinfeed_core::BoxError;
use pinfeed_io::{Blob, Block, check_block_size};
use reader::{Reader, range_of};

use crate::Cell;
use crate::arrow::{FEATURES, cell_of, check_type, is_media};
use crate::part::{Part, Rows, ends_of, locate, without_panic};

pub struct ParquetPart {
    file: Blob,
    metadata: ArrowReaderMetadata,
    names: Vec<String>,
    ends: Vec<usize>,
    /// For each column that has been read, its share of each row group.
    chunks: Vec<OnceLock<Vec<Chunk>>>,
}

enum Chunk {
    Values(Range<u64>, Block<ArrayRef>),
    Files(Box<FileColumn>),
}

impl ParquetPart {
    pub fn open(file: Blob) -> Result<Self, BoxError> {
        let reader = Reader::with(&file, file.len().saturating_sub(reader::TAIL_BYTES)..file.len())?;
        reader.check_footer()?;
        let found = ParquetMetaDataReader::new()
            .with_offset_index_policy(PageIndexPolicy::Optional)
            .parse_and_finish(&reader)?;
        let metadata = ArrowReaderMetadata::try_new(Arc::new(found), ArrowReaderOptions::new())?;
        let metadata = with_text_as_views(&metadata)?;
        let names: Vec<_> = metadata.schema().fields().iter().map(|field| field.name().clone()).collect();
        let ends = ends_of(metadata.metadata().row_groups().iter().map(|group| group.num_rows()))?;
        Ok(Self { file, metadata, chunks: names.iter().map(|_| OnceLock::new()).collect(), names, ends })
    }

    /// The stored columns that make up one of the table's.
    fn leaves(&self, column: usize) -> impl Iterator<Item = usize> {
        let schema = self.metadata.parquet_schema();
        (0..schema.num_columns()).filter(move |&leaf| schema.get_column_root_idx(leaf) == column)
    }

    /// The one that holds a column's files, if it is a column of them.
    fn leaf_of_files(&self, column: usize) -> Option<usize> {
        let schema = self.metadata.parquet_schema();
        let mut leaves =
            self.leaves(column).filter(|&leaf| schema.column(leaf).physical_type() == Type::BYTE_ARRAY);
        match self.metadata.schema().field(column).data_type() {
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => leaves.next(),
            DataType::Struct(fields) if is_media(fields) => {
                leaves.find(|&leaf| schema.column(leaf).name() == "bytes")
            }
            _ => None,
        }
    }

    /// The column has passed [`check`](Part::check).
    fn chunk(&self, column: usize, group: usize) -> &Chunk {
        let chunks = self.chunks[column].get_or_init(|| {
            let (metadata, files) = (self.metadata.metadata(), self.leaf_of_files(column));
            let leaves = Vec::from_iter(self.leaves(column));
            let chunk = |group| match files {
                Some(leaf) => Chunk::Files(FileColumn::new(metadata, group, leaf).into()),
                None => {
                    let ranges = leaves.iter().map(|&leaf| range_of(metadata.row_group(group).column(leaf)));
                    let span = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
                    Chunk::Values(span.unwrap_or_default(), Block::default())
                }
            };
            (0..self.ends.len()).map(chunk).collect()
        });
        &chunks[group]
    }

    fn decode(&self, column: usize, group: usize, span: Range<u64>) -> Result<(ArrayRef, u64), BoxError> {
        let rows = self.metadata.metadata().row_group(group).num_rows() as usize;
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), [column]);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            Reader::with(&self.file, span)?,
            self.metadata.clone(),
        );
        let mut batches =
            builder.with_row_groups(vec![group]).with_projection(mask).with_batch_size(rows).build()?;
        let batch = batches.next().transpose()?.filter(|batch| batch.num_rows() == rows);
        let values =
            batch.ok_or("the file is damaged: a row group has fewer rows than it says")?.column(0).clone();
        let held = values.get_array_memory_size() as u64;
        Ok((values, held))
    }
}

/// Otherwise each row would get a copy of its dictionary's string, which a small file can make gigabytes of.
fn with_text_as_views(metadata: &ArrowReaderMetadata) -> parquet::errors::Result<ArrowReaderMetadata> {
    let as_view = |field: &FieldRef| match field.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 => {
            Arc::new(Field::clone(field).with_data_type(DataType::Utf8View))
        }
        _ => field.clone(),
    };
    let fields = Vec::from_iter(metadata.schema().fields().iter().map(as_view));
    let schema = Schema::new_with_metadata(fields, metadata.schema().metadata().clone());
    ArrowReaderMetadata::try_new(
        metadata.metadata().clone(),
        ArrowReaderOptions::new().with_schema(schema.into()),
    )
}

impl Part for ParquetPart {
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
        self.metadata.schema().metadata().get(FEATURES).map(String::as_str)
    }

    fn check(&self, column: usize) -> Result<(), BoxError> {
        check_type(self.metadata.schema().field(column).data_type())?;
        let leaves = Vec::from_iter(self.leaves(column));
        for group in self.metadata.metadata().row_groups() {
            let chunks = || leaves.iter().map(|&leaf| group.column(leaf));
            if chunks().any(|chunk| range_of(chunk).end > self.file.len()) {
                return Err("the file is damaged: a row group lies outside it".into());
            }
            // A value takes 8 bytes or so once it is decoded, however well it is packed.
            let values =
                |chunk: &ColumnChunkMetaData| chunk.num_values().max(group.num_rows()).saturating_mul(8);
            let bytes = chunks().map(|chunk| chunk.uncompressed_size().max(values(chunk)) as u64);
            check_block_size("its share of a row group", bytes.fold(0, u64::saturating_add))?;
        }
        Ok(())
    }

    fn read(&self, row: usize, columns: &[usize]) -> Result<Vec<Cell>, BoxError> {
        let (group, row) = locate(&self.ends, row);
        let cell = |&column: &usize| match self.chunk(column, group) {
            Chunk::Files(files) => files.read(&self.file, row),
            Chunk::Values(span, block) => {
                cell_of(&*block.get(|| without_panic(|| self.decode(column, group, span.clone())))?, row)
            }
        };
        columns.iter().map(cell).collect()
    }

    fn read_on(&self, rows: Range<usize>, columns: &[usize]) -> Result<Option<Rows>, BoxError> {
        without_panic(|| onward::read_on(&self.file, &self.metadata, &self.ends, rows, columns)).map(Some)
    }

    fn will_need(&self, row: usize, columns: &[usize]) {
        let (group, row) = locate(&self.ends, row);
        self.file.will_need(columns.iter().filter_map(|&column| match self.chunk(column, group) {
            Chunk::Files(files) => files.to_fetch(row),
            Chunk::Values(span, block) => (!block.is_held()).then(|| span.clone()),
        }));
    }
}

//! A row group's column of files, such as pictures. They are never copied into an array.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parquet::basic::Compression;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use pinfeed_core::BoxError;
use pinfeed_io::{Blob, Block, Bytes, has_disk_cache};

use super::reader::range_of;
use crate::Cell;
use crate::part::{locate, without_panic};

/// Smaller files are better read with their neighbours than one by one.
const LEAST_READ_ALONE: u64 = 16 << 10;

pub struct FileColumn {
    chunk: ColumnChunkMetaData,
    /// Each page, if they can be found and need no dictionary, and else one for all of them.
    pieces: Vec<Piece>,
    ends: Vec<usize>,
}

struct Piece {
    range: Range<u64>,
    rows: usize,
    files: Block<Vec<Option<ByteArray>>>,
    /// Where each row's file lies, once the piece has been seen to hold them as they are.
    places: OnceLock<Vec<Option<Range<u64>>>>,
}

impl FileColumn {
    pub fn new(metadata: &ParquetMetaData, group: usize, leaf: usize) -> Self {
        let (chunk, rows) = (metadata.row_group(group).column(leaf), metadata.row_group(group).num_rows());
        let whole = range_of(chunk);
        let pages = metadata.page_index().and_then(|index| index.page_locations(group, leaf));
        let mut starts = Vec::from_iter(
            pages.into_iter().flatten().map(|page| (page.offset as u64, page.first_row_index)),
        );
        starts.push((whole.end, rows));
        // Pages that start later than their chunk have a dictionary before them.
        if starts[0] != (whole.start, 0) || !starts.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1) {
            starts = vec![(whole.start, 0), (whole.end, rows)];
        }
        let pieces = starts.windows(2).map(|pair| Piece {
            range: pair[0].0..pair[1].0,
            rows: (pair[1].1 - pair[0].1) as usize,
            files: Block::default(),
            places: OnceLock::new(),
        });
        Self {
            chunk: chunk.clone(),
            pieces: pieces.collect(),
            ends: starts[1..].iter().map(|start| start.1 as usize).collect(),
        }
    }

    pub fn read(&self, file: &Blob, row: usize) -> Result<Cell, BoxError> {
        let (piece, row) = self.piece_of(row);
        if let Some(places) =
            piece.places.get().filter(|_| file.as_slice().is_some() || !piece.files.is_held())
        {
            return Ok(places[row]
                .clone()
                .map(|place| file.read_unnamed(place))
                .transpose()?
                .map_or(Cell::Null, Cell::Bytes));
        }
        let files = piece.files.get(|| without_panic(|| self.decode(file, piece)))?;
        // A copy, since a view would keep the whole piece from being freed.
        Ok(files[row].as_ref().map_or(Cell::Null, |bytes| Cell::Bytes(bytes.data().to_vec().into())))
    }

    pub fn to_fetch(&self, row: usize) -> Option<Range<u64>> {
        let (piece, row) = self.piece_of(row);
        (!piece.files.is_held())
            .then(|| piece.places.get().map_or(Some(piece.range.clone()), |places| places[row].clone()))?
    }

    fn piece_of(&self, row: usize) -> (&Piece, usize) {
        let (piece, row) = locate(&self.ends, row);
        (&self.pieces[piece], row)
    }

    fn decode(&self, file: &Blob, piece: &Piece) -> Result<(Vec<Option<ByteArray>>, u64), BoxError> {
        let stored = file.read_unnamed(piece.range.clone())?;
        let files = self.files_in(stored.clone(), piece.rows)?;
        let place_of = |bytes: &ByteArray| {
            let start = bytes.data().as_ptr().addr().checked_sub(stored.as_ptr().addr())? as u64;
            let place = piece.range.start + start..piece.range.start + start + bytes.len() as u64;
            (place.end <= piece.range.end).then_some(place)
        };
        let places =
            files.iter().map(|bytes| bytes.as_ref().map_or(Some(None), |bytes| place_of(bytes).map(Some)));
        let places: Option<Vec<_>> =
            (self.chunk.compression() == Compression::UNCOMPRESSED).then(|| places.collect()).flatten();
        let is_mapped = file.as_slice().is_some();
        let held = match places {
            Some(_) if is_mapped => 0,
            Some(_) => stored.len(),
            None if self.pieces.len() == 1 => self.chunk.uncompressed_size() as usize,
            None => files.iter().flatten().map(ByteArray::len).sum(),
        };
        // A disk cache has the piece, and would have to fetch its files again.
        let are_read_alone =
            stored.len() as u64 >= LEAST_READ_ALONE * piece.rows as u64 && (is_mapped || !has_disk_cache());
        if let Some(places) = places.filter(|_| are_read_alone) {
            piece.places.get_or_init(|| places);
        }
        let held = held + size_of_val(&*files);
        Ok((files, held as u64))
    }

    /// Reads `pages` as a chunk of their own.
    fn files_in(&self, pages: Bytes, rows: usize) -> Result<Vec<Option<ByteArray>>, BoxError> {
        let chunk =
            self.chunk.clone().into_builder().set_dictionary_page_offset(None).set_data_page_offset(0);
        let chunk = chunk.set_total_compressed_size(pages.len() as i64).build()?;
        let pages = SerializedPageReader::new(Arc::new(bytes::Bytes::from_owner(pages)), &chunk, rows, None)?;
        let mut reader = ColumnReaderImpl::<ByteArrayType>::new(chunk.column_descr_ptr(), Box::new(pages));
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        if reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 != rows {
            return Err("the file is damaged: a page has fewer rows than it says".into());
        }
        let (is_there, mut values) = (chunk.column_descr().max_def_level(), values.into_iter());
        Ok((0..rows)
            .map(|row| levels.get(row).is_none_or(|&level| level == is_there).then(|| values.next())?)
            .collect())
    }
}

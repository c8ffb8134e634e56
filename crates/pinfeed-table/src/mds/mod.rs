//! MosaicML's MDS shards: a count, the offset of each sample, a description, and the samples.

mod encoding;

use std::ops::Range;
use std::path::{Component, Path};
use std::sync::OnceLock;

use encoding::Encoding;
use pinfeed_core::{BoxError, Error, Result};
use pinfeed_files::{Packing, open_each, read_file};
use pinfeed_io::{Blob, Storage, url};
use serde::Deserialize;

use crate::Cell;
use crate::part::Part;

pub const INDEX: &str = "index.json";

#[derive(Deserialize)]
struct Index {
    shards: Vec<Shard>,
}

#[derive(Deserialize)]
struct Shard {
    format: String,
    samples: u32,
    column_names: Vec<String>,
    column_encodings: Vec<String>,
    /// `None` where each sample gives its own.
    column_sizes: Vec<Option<u32>>,
    compression: Option<String>,
    raw_data: Data,
    zip_data: Option<Data>,
}

#[derive(Deserialize)]
struct Data {
    basename: String,
    bytes: u64,
}

pub struct MdsPart {
    file: Blob,
    names: Vec<String>,
    sizes: Vec<Option<u32>>,
    encodings: Vec<Result<Encoding, String>>,
    ends: [usize; 1],
    /// Those of a compressed shard are read with its first sample.
    offsets: OnceLock<Vec<u32>>,
}

/// The shards that the index in `folder` lists.
pub fn open(folder: &Path, storage: Storage) -> Result<Vec<Box<dyn Part>>> {
    let path = url::join(folder, INDEX.as_ref());
    let index = serde_json::from_slice(&read_file(&path, Storage::default())?);
    let Index { shards } =
        index.map_err(|cause| Error::file(&path, format!("this is not the index of MDS shards: {cause}")))?;
    open_each(folder, &shards, |shard| {
        let name = &shard.zip_data.as_ref().unwrap_or(&shard.raw_data).basename;
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
            || url::is_url(name.as_ref())
        {
            return Err(Error::file(&path, format!("the shard {name:?} is outside the folder")));
        }
        let open = |name: &str| Blob::open(url::join(folder, name.as_ref()), storage);
        // Mosaic's reader leaves only the plain file in its local folder.
        let (file, is_packed) = match open(name) {
            Ok(file) => (file, shard.zip_data.is_some()),
            Err(error) => (
                shard.zip_data.as_ref().and_then(|_| open(&shard.raw_data.basename).ok()).ok_or(error)?,
                false,
            ),
        };
        Ok(
            Box::new(
                MdsPart::new(shard, file.clone(), is_packed, storage).map_err(|cause| file.error(cause))?,
            ) as _,
        )
    })
}

impl MdsPart {
    fn new(shard: &Shard, file: Blob, is_packed: bool, storage: Storage) -> Result<Self, BoxError> {
        let Shard { format, column_names: names, column_encodings, column_sizes: sizes, raw_data, .. } =
            shard;
        if format != "mds" || [column_encodings.len(), sizes.len()] != [names.len(); 2] {
            return Err(
                format!("its index calls it {format:?}, and does not describe a shard in \"mds\"").into()
            );
        }
        let file = match shard
            .compression
            .as_deref()
            .filter(|_| is_packed)
            .and_then(|name| name.split(':').next())
        {
            None if file.len() == raw_data.bytes => file,
            None => {
                return Err(format!(
                    "the shard has {} bytes, and its index says {}",
                    file.len(),
                    raw_data.bytes
                )
                .into());
            }
            Some("gz") => Packing::Gzip.open(file, Some(raw_data.bytes), storage)?,
            Some("zstd") => Packing::Zstd.open(file, Some(raw_data.bytes), storage)?,
            Some(other) => {
                return Err(format!("it is compressed with {other:?}, and only zstd and gz are read").into());
            }
        };
        let encodings = column_encodings.iter().map(|name| Encoding::named(name)).collect();
        let (names, sizes, ends) = (names.clone(), sizes.clone(), [shard.samples as usize]);
        let part = Self { file, names, sizes, encodings, ends, offsets: OnceLock::new() };
        if !is_packed {
            part.offsets()?;
        }
        Ok(part)
    }

    fn offsets(&self) -> Result<&[u32], BoxError> {
        if let Some(offsets) = self.offsets.get() {
            return Ok(offsets);
        }
        let head = self.file.read_unnamed(0..4 * (self.rows() as u64 + 2))?;
        let mut numbers = head.as_chunks().0.iter().map(|&number| u32::from_le_bytes(number));
        let (count, offsets) = (numbers.next(), Vec::from_iter(numbers));
        if count != Some(self.rows() as u32)
            || !offsets.is_sorted()
            || offsets.last() != Some(&(self.file.len() as u32))
        {
            return Err("the shard is damaged, or is not the one that its index describes".into());
        }
        Ok(self.offsets.get_or_init(|| offsets))
    }
}

fn range_of(offsets: &[u32], row: usize) -> Range<u64> {
    offsets[row].into()..offsets[row + 1].into()
}

impl Part for MdsPart {
    fn file(&self) -> &Blob {
        &self.file
    }

    fn columns(&self) -> &[String] {
        &self.names
    }

    fn group_ends(&self) -> &[usize] {
        &self.ends
    }

    fn check(&self, column: usize) -> Result<(), BoxError> {
        Ok(self.encodings[column].as_ref().map(drop).map_err(String::clone)?)
    }

    /// A sample starts with the sizes that vary.
    fn read(&self, row: usize, columns: &[usize]) -> Result<Vec<Cell>, BoxError> {
        let sample = self.file.read_unnamed(range_of(self.offsets()?, row))?;
        let mut given = sample.as_chunks().0.iter().map(|&size| u32::from_le_bytes(size));
        let mut end = 4 * self.sizes.iter().filter(|size| size.is_none()).count();
        let place = |size: &Option<u32>| {
            let start = end;
            end += size.or_else(|| given.next())? as usize;
            Some(start..end)
        };
        let places: Option<Vec<_>> = self.sizes.iter().map(place).collect();
        let places =
            places.filter(|_| end == sample.len()).ok_or("the sample is damaged: its sizes do not add up")?;
        let cell = |&column: &usize| {
            let encoding = self.encodings[column].as_ref().map_err(String::clone)?;
            let cell = encoding.decode(sample.slice(places[column].clone()));
            Ok(cell
                .ok_or_else(|| format!("the value of {:?} does not fit its encoding", self.names[column]))?)
        };
        columns.iter().map(cell).collect()
    }

    fn will_need(&self, row: usize, _: &[usize]) {
        self.file.will_need([self.offsets.get().map_or(0..1, |offsets| range_of(offsets, row))]);
    }
}

//! The stored seek index. `docs/index-and-cache.md` gives the format.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use pinfeed_core::{BoxError, Error, Result};
use pinfeed_files::{Blob, Bytes, Storage, identify_impostor};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Key;

const MAGIC: [u8; 8] = *b"PINFEEDX";
const VERSION: u64 = 1;

/// The magic, the version and the number of files.
const HEADER_BYTES: usize = 24;

/// A line of the directory: a key, and where that file's entries end.
type Line = [u8; 24];

const CHECKSUM_BYTES: usize = 8;

/// An index file that has passed every check of [`parse`](Self::parse).
pub struct IndexFile {
    path: PathBuf,
    bytes: Bytes,
    files: usize,
}

impl IndexFile {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let blob = Blob::open(path, Storage::Mapped)?;
        let file = Self::parse(blob.read(0..blob.len())?).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: path.into(), ..file })
    }

    /// Checks the whole file, so that no look-up can fail.
    pub fn parse(bytes: Bytes) -> Result<Self, BoxError> {
        let damaged = |how: &str| format!("the index file is {how}; build it again with `pinfeed index`");
        if !bytes.starts_with(&MAGIC) {
            return Err(identify_impostor(&bytes).unwrap_or("the file is not a pinfeed index").into());
        }
        if bytes.len() < HEADER_BYTES + CHECKSUM_BYTES {
            return Err(damaged("cut short").into());
        }
        let (version, files) = (number(&bytes[8..]), number(&bytes[16..]));
        if version != VERSION {
            return Err(
                damaged(&format!("of version {version}, and this pinfeed reads version {VERSION}")).into()
            );
        }
        let (body, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        if xxh3_64(body) != number(checksum) {
            return Err(damaged("cut short or damaged: its checksum is wrong").into());
        }
        if files > ((body.len() - HEADER_BYTES) / size_of::<Line>()) as u64 {
            return Err(damaged("damaged: its directory is longer than the file").into());
        }
        let file = Self { path: PathBuf::new(), bytes, files: files as usize };
        let (directory, entries) = file.sections();
        let is_in_order = directory.is_sorted_by(|a, b| a[..16] < b[..16] && end(a) <= end(b));
        if !is_in_order || directory.last().map_or(0, end) != entries.len() as u64 {
            return Err(damaged("damaged: its directory does not match its entries").into());
        }
        Ok(file)
    }

    /// The entries of the file whose content has `key`.
    pub fn get(&self, key: Key) -> Option<&[u8]> {
        let (directory, entries) = self.sections();
        let place = directory.binary_search_by(|line| line[..16].cmp(&key.0)).ok()?;
        let start = directory[..place].last().map_or(0, end);
        Some(&entries[start as usize..end(&directory[place]) as usize])
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn files(&self) -> usize {
        self.files
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    fn sections(&self) -> (&[Line], &[u8]) {
        let body = &self.bytes[HEADER_BYTES..self.bytes.len() - CHECKSUM_BYTES];
        let (directory, entries) = body.split_at(self.files * size_of::<Line>());
        (directory.as_chunks().0, entries)
    }
}

/// Writes an index of `files`, whose keys differ.
pub fn write(out: &File, mut files: Vec<(Key, &[u8])>) -> io::Result<()> {
    files.sort_unstable_by_key(|&(key, _)| key);
    let (mut out, mut checksum) = (BufWriter::new(out), Xxh3::new());
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        out.write_all(bytes)
    };
    put([MAGIC, VERSION.to_le_bytes(), (files.len() as u64).to_le_bytes()].as_flattened())?;
    let mut end = 0;
    for (key, entries) in &files {
        end += entries.len() as u64;
        put(&key.0)?;
        put(&end.to_le_bytes())?;
    }
    files.iter().try_for_each(|(_, entries)| put(entries))?;
    out.write_all(&checksum.digest().to_le_bytes())?;
    out.flush()
}

fn end(line: &Line) -> u64 {
    number(&line[16..])
}

/// The little-endian number that `bytes` start with.
fn number(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[..8]))
}

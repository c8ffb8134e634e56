//! The stored seek index. `docs/index-and-cache.md` gives the format.
//!
//! It uses nothing else of this crate, so that the fuzzer can build it alone.

use std::io::{self, Write};
use std::ops::Deref;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

const MAGIC: [u8; 8] = *b"PINFEEDX";
const VERSION: u64 = 1;

/// The magic, the version and the number of files.
const HEADER_BYTES: usize = 24;

/// A line of the directory: a key, and where that file's entries end.
type Line = [u8; 24];

const CHECKSUM_BYTES: usize = 8;

/// The bytes of an index file that have passed every check of [`parse`](Self::parse).
pub struct StoredIndex<B> {
    bytes: B,
    files: usize,
}

impl<B: Deref<Target = [u8]>> StoredIndex<B> {
    /// Checks the whole file, so that no look-up can fail.
    pub fn parse(bytes: B) -> Result<Self, String> {
        let damaged = |how: &str| format!("the index file is {how}; build it again with `pinfeed index`");
        if !bytes.starts_with(&MAGIC) {
            return Err("the file is not a pinfeed index".to_owned());
        }
        if bytes.len() < HEADER_BYTES + CHECKSUM_BYTES {
            return Err(damaged("cut short"));
        }
        let (version, files) = (number(&bytes[8..]), number(&bytes[16..]));
        if version != VERSION {
            return Err(damaged(&format!("of version {version}, and this pinfeed reads version {VERSION}")));
        }
        let (body, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        if xxh3_64(body) != number(checksum) {
            return Err(damaged("cut short or damaged: its checksum is wrong"));
        }
        if files > ((body.len() - HEADER_BYTES) / size_of::<Line>()) as u64 {
            return Err(damaged("damaged: its directory is longer than the file"));
        }
        let file = Self { bytes, files: files as usize };
        let (directory, entries) = file.sections();
        let is_in_order = directory.is_sorted_by(|a, b| a[..16] < b[..16] && end(a) <= end(b));
        if !is_in_order || directory.last().map_or(0, end) != entries.len() as u64 {
            return Err(damaged("damaged: its directory does not match its entries"));
        }
        Ok(file)
    }

    /// The entries of the file whose content has `key`.
    pub fn get(&self, key: [u8; 16]) -> Option<&[u8]> {
        let (directory, entries) = self.sections();
        let place = directory.binary_search_by(|line| line[..16].cmp(&key)).ok()?;
        let start = directory[..place].last().map_or(0, end);
        Some(&entries[start as usize..end(&directory[place]) as usize])
    }

    pub fn files(&self) -> usize {
        self.files
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    fn sections(&self) -> (&[Line], &[u8]) {
        let body = &self.bytes[HEADER_BYTES..self.bytes.len() - CHECKSUM_BYTES];
        let (directory, entries) = body.split_at(self.files * size_of::<Line>());
        (directory.as_chunks().0, entries)
    }
}

/// Writes an index of `files`, whose keys differ.
pub fn write(mut out: impl Write, mut files: Vec<([u8; 16], &[u8])>) -> io::Result<()> {
    files.sort_unstable_by_key(|&(key, _)| key);
    let mut checksum = Xxh3::new();
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        out.write_all(bytes)
    };
    put([MAGIC, VERSION.to_le_bytes(), (files.len() as u64).to_le_bytes()].as_flattened())?;
    let mut end = 0;
    for (key, entries) in &files {
        end += entries.len() as u64;
        put(key)?;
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
    u64::from_le_bytes(*bytes.first_chunk().expect("the length was checked"))
}

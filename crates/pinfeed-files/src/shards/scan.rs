//! Where each file of a tar archive lies, from its headers alone.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use pinfeed_core::BoxError;
use tar::{Archive, Entry, EntryType};

use crate::impostor::{identify_impostor, identify_packing};
use crate::list::is_hidden;
use crate::{Blob, BlobReader};

pub const BLOCK: u64 = 512;

/// GNU tar and Python pad an archive to a multiple of this. Other writers do not pad.
const RECORD: u64 = 20 * BLOCK;

/// The most that may lie between two members' data. The `tar` crate reads long names into memory whole.
pub const MAX_HEADER_BYTES: u64 = 4 << 20;

/// Nothing in the file tells one from the other.
pub const CAUSES_OF_ZEROS: &str = "either members were lost there, or archives that `tar -b` padded were joined; \
                                   keep such archives apart";

pub struct TarFile {
    /// Bytes that are not UTF-8 are escaped, so that distinct names stay distinct.
    pub name: String,
    pub data: Range<u64>,
}

/// The archive's files in their order. A hard link is a file with its target's data.
pub fn scan(file: &Blob) -> Result<Vec<TarFile>, BoxError> {
    let mut reader = file.scanner();
    let impostor = describe_impostor(reader.fill_buf()?);
    let gap = Cell::default();
    let mut archive = Archive::new(Rationed { reader, gap: &gap });
    // Archives that were joined with `cat` have an end marker in the middle.
    archive.set_ignore_zeros(true);

    let mut found = Found::default();
    let (mut archive_start, mut end) = (0, 0_u64);
    for entry in archive.entries_with_seek()? {
        let mut entry = entry.map_err(|error| match &impostor {
            Some(cause) if end == 0 => cause.clone(),
            _ => found.describe_damage(&error),
        })?;
        let zeros = gap.take().leading_zeros / BLOCK * BLOCK;
        if zeros > 0 {
            let from = end.next_multiple_of(BLOCK);
            if !is_end_marker(from - archive_start, zeros) {
                let place = found.place();
                return Err(
                    format!("{zeros} bytes are zeroed at byte {from}{place}: {CAUSES_OF_ZEROS}").into()
                );
            }
            archive_start = from + zeros;
        }
        let name = text_of(&entry.path_bytes());
        let start = entry.raw_file_position();
        end = start.saturating_add(entry.size());
        if end > file.len() {
            return Err(format!("the shard is cut short: it ends inside the member {name:?}").into());
        }
        found.add(&mut entry, name, start..end)?;
    }
    // Without its marker, a shard that was cut between two members would just seem to have fewer samples.
    if end.next_multiple_of(BLOCK) + BLOCK > file.len() {
        let cut =
            || format!("the shard is cut short, or was never closed: it has no end marker{}", found.place());
        return Err(impostor.filter(|_| end == 0).unwrap_or_else(cut).into());
    }
    Ok(found.files)
}

/// Whether a writer would close an archive of `length` bytes with this many zeros. Any others stand where
/// members were lost.
pub fn is_end_marker(length: u64, zeros: u64) -> bool {
    let closed = length + 2 * BLOCK;
    length > 0 && [closed, closed.next_multiple_of(RECORD)].contains(&(length + zeros))
}

/// Only used once the first header has failed: a real archive starts with a name, which may be anything.
fn describe_impostor(head: &[u8]) -> Option<String> {
    let packed = |packing| {
        format!("the file is {packing}, and a shard is a tar file, plain or in gzip or zstd; unpack it")
    };
    identify_impostor(head).map(String::from).or_else(|| identify_packing(head).map(packed))
}

#[derive(Default)]
struct Found {
    files: Vec<TarFile>,
    /// The data of the first `indexed` files. It is filled only when a hard link turns up.
    by_name: HashMap<String, Range<u64>>,
    indexed: usize,
}

impl Found {
    fn add(
        &mut self,
        entry: &mut Entry<'_, impl Read>,
        name: String,
        data: Range<u64>,
    ) -> Result<(), BoxError> {
        let kind = entry.header().entry_type();
        let data = match kind {
            _ if is_sparse(entry)? => {
                return Err(
                    format!("the member {name:?} is sparse; make the shard without `--sparse`").into()
                );
            }
            EntryType::Regular | EntryType::Continuous => data,
            EntryType::Link => {
                let target = text_of(&entry.link_name_bytes().unwrap_or_default());
                let missing = || format!("the member {name:?} links to {target:?}, which is not before it");
                self.data_of(&target).ok_or_else(missing)?
            }
            EntryType::Symlink if split_name(&name).is_some() => {
                return Err(
                    format!("the member {name:?} is a symbolic link; make the shard with `tar -h`").into()
                );
            }
            _ => return Ok(()),
        };
        self.files.push(TarFile { name, data });
        Ok(())
    }

    fn data_of(&mut self, name: &str) -> Option<Range<u64>> {
        self.by_name
            .extend(self.files[self.indexed..].iter().map(|file| (file.name.clone(), file.data.clone())));
        self.indexed = self.files.len();
        self.by_name.get(name).cloned()
    }

    fn place(&self) -> String {
        self.files.last().map_or(String::new(), |file| format!(" after the member {:?}", file.name))
    }

    fn describe_damage(&self, error: &io::Error) -> String {
        // The `tar` crate's message may quote any bytes of the header.
        let cause = error.to_string();
        let cause = cause.split(':').next().unwrap_or_default().escape_debug();
        match self.files.last() {
            Some(_) => format!("the shard is damaged or cut short{} ({cause})", self.place()),
            None => format!("this is not a tar file, or its start is damaged ({cause})"),
        }
    }
}

pub fn is_sparse(entry: &mut Entry<'_, impl Read>) -> io::Result<bool> {
    match entry.header().entry_type() {
        EntryType::GNUSparse => Ok(true),
        EntryType::Regular => Ok(entry.pax_extensions()?.is_some_and(|records| {
            records.map_while(Result::ok).any(|record| record.key_bytes().starts_with(b"GNU.sparse."))
        })),
        _ => Ok(false),
    }
}

pub fn text_of(name: &[u8]) -> String {
    str::from_utf8(name).map_or_else(|_| name.escape_ascii().to_string(), String::from)
}

/// What has been read since the last member's data.
#[derive(Clone, Copy, Default)]
struct Gap {
    bytes: u64,
    leading_zeros: u64,
}

/// A reader that measures the gap, and fails once it is too long. Seeking over data is free.
struct Rationed<'a> {
    reader: BlobReader,
    gap: &'a Cell<Gap>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let mut gap = self.gap.get();
        if gap.leading_zeros == gap.bytes {
            gap.leading_zeros += buffer[..count].iter().take_while(|&&byte| byte == 0).count() as u64;
        }
        gap.bytes += count as u64;
        if gap.bytes > MAX_HEADER_BYTES {
            return Err(io::Error::other(format!("over {} MiB of headers or zeros", MAX_HEADER_BYTES >> 20)));
        }
        self.gap.set(gap);
        Ok(count)
    }
}

impl Seek for Rationed<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.reader.seek(target)
    }
}

/// A member's key and extension. `None` for one that belongs to no sample.
pub fn split_name(name: &str) -> Option<(&str, &str)> {
    let mut parts = name.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
    // WebDataset keeps such names for metadata only at the top. Further down, `__background__` is a class.
    let is_metadata = parts.clone().next().is_some_and(|top| top.starts_with("__") && top.ends_with("__"));
    if is_metadata || parts.any(|part| is_hidden(part.as_bytes())) {
        return None;
    }
    let file_name = name.rsplit('/').next()?;
    let (_, extension) = file_name.split_once('.')?;
    Some((&name[..name.len() - extension.len() - 1], extension))
}

//! The members of a zip archive, which `.npz` and `torch.save` both are.

use std::sync::OnceLock;

use flate2::{Crc, CrcReader};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::inflate;
use crate::Bytes;
use crate::array::stored::Region;

/// The sum of a larger stored member is not checked, as that would read it all before its first row.
const MAX_CHECKED_BYTES: u64 = 64 << 20;

const WRONG_SUM: &str = "it is damaged: its checksum is wrong";

pub(super) struct Entry {
    pub name: String,
    /// Once inflated.
    pub length: u64,
    packing: Result<Packing, String>,
}

enum Packing {
    /// Used in place.
    Stored {
        content: Region,
        /// `None` if it is not to be checked.
        crc: Option<u32>,
        checked: OnceLock<Result<(), String>>,
    },
    Deflated {
        packed: Region,
        crc: u32,
        inflated: OnceLock<Result<Region, String>>,
    },
}

/// The files in the archive. One that is damaged or cannot be unpacked fails only when it is read.
pub(super) fn entries(file: &Region) -> Result<Vec<Entry>, String> {
    let damaged = |cause| format!("its zip directory is cut short or damaged ({cause})");
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_seekable(file.blob.reader(), &mut buffer).map_err(damaged)?;
    let (mut records, mut entries) = (archive.entries(&mut buffer), Vec::new());
    while let Some(record) = records.next_entry().map_err(damaged)? {
        let length = record.uncompressed_size_hint();
        let packing = || {
            let entry = archive.get_entry(record.wayfinder());
            let (start, end) =
                entry.map_err(|cause| format!("it is damaged ({cause})"))?.compressed_data_range();
            let packed = end.checked_sub(start).and_then(|length| file.part(start, length));
            let packed = packed.ok_or("it runs past the end of the file")?;
            match record.compression_method() {
                _ if record.flags().is_encrypted() => Err("it is encrypted".into()),
                CompressionMethod::STORE if packed.len() == length => {
                    // torch can be told to skip the sums, and then writes zero.
                    let crc = Some(record.crc32()).filter(|&crc| crc != 0 && length <= MAX_CHECKED_BYTES);
                    Ok(Packing::Stored { content: packed, crc, checked: OnceLock::new() })
                }
                CompressionMethod::STORE => Err("it is damaged: the directory gives it two sizes".into()),
                CompressionMethod::DEFLATE => {
                    Ok(Packing::Deflated { packed, crc: record.crc32(), inflated: OnceLock::new() })
                }
                other => Err(format!("it is compressed with {other}, and only deflate can be read")),
            }
        };
        let name = String::from_utf8_lossy(record.file_path().as_bytes()).into_owned();
        entries.push(Entry { name, length, packing: packing() });
    }
    if (entries.len() as u64) < archive.entries_hint() {
        return Err(format!(
            "its zip directory ends after {} of {} members",
            entries.len(),
            archive.entries_hint()
        ));
    }
    Ok(entries)
}

impl Entry {
    pub fn stored(name: String, content: Region) -> Self {
        Self {
            name,
            length: content.len(),
            packing: Ok(Packing::Stored { content, crc: None, checked: OnceLock::new() }),
        }
    }

    /// The first `count` bytes, or all if there are fewer. It inflates no more than those.
    pub fn head(&self, count: u64) -> Result<Bytes, String> {
        match self.packing.as_ref()? {
            Packing::Stored { content, .. } => content.head(count),
            Packing::Deflated { packed, .. } => {
                inflate::head(inflate::deflate(packed), count).map(Bytes::from)
            }
        }
    }

    /// All the bytes, inflated and checked on the first call.
    pub fn content(&self) -> Result<Region, String> {
        match self.packing.as_ref()? {
            Packing::Stored { content, crc, checked } => {
                checked.get_or_init(|| crc.map_or(Ok(()), |crc| check_sum(content, crc))).clone()?;
                Ok(content.clone())
            }
            Packing::Deflated { packed, crc, inflated } => {
                inflated.get_or_init(|| self.inflate(packed, *crc)).clone()
            }
        }
    }

    fn inflate(&self, packed: &Region, crc: u32) -> Result<Region, String> {
        let mut stream = CrcReader::new(inflate::deflate(packed));
        let blob = inflate::exactly(&mut stream, packed.len(), self.length)?;
        if stream.crc().sum() != crc {
            return Err(WRONG_SUM.into());
        }
        Ok(blob.into())
    }
}

fn check_sum(content: &Region, expected: u32) -> Result<(), String> {
    let mut crc = Crc::new();
    crc.update(&content.head(content.len())?);
    if crc.sum() == expected { Ok(()) } else { Err(WRONG_SUM.into()) }
}

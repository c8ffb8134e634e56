//! The members of a zip archive, which `.npz` and `torch.save` both are.

use std::sync::OnceLock;

use flate2::CrcReader;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::inflate;
use crate::Bytes;
use crate::array::stored::Region;

pub(super) struct Entry {
    pub name: String,
    /// Once inflated.
    pub length: u64,
    packing: Result<Packing, String>,
}

enum Packing {
    /// Used in place. Its sum is not checked, as that would read it all on opening.
    Stored(Region),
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
                CompressionMethod::STORE if packed.len() == length => Ok(Packing::Stored(packed)),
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
        Self { name, length: content.len(), packing: Ok(Packing::Stored(content)) }
    }

    /// The first `count` bytes, or all if there are fewer. It inflates no more than those.
    pub fn head(&self, count: u64) -> Result<Bytes, String> {
        match self.packing.as_ref()? {
            Packing::Stored(region) => region.head(count),
            Packing::Deflated { packed, .. } => {
                inflate::head(inflate::deflate(packed), count).map(Bytes::from)
            }
        }
    }

    /// All the bytes, inflated on the first call.
    pub fn content(&self) -> Result<Region, String> {
        match self.packing.as_ref()? {
            Packing::Stored(region) => Ok(region.clone()),
            Packing::Deflated { packed, crc, inflated } => {
                inflated.get_or_init(|| self.inflate(packed, *crc)).clone()
            }
        }
    }

    fn inflate(&self, packed: &Region, crc: u32) -> Result<Region, String> {
        let mut stream = CrcReader::new(inflate::deflate(packed));
        let blob = inflate::exactly(&mut stream, packed.len(), self.length)?;
        if stream.crc().sum() != crc {
            return Err("it is damaged: its checksum is wrong".into());
        }
        Ok(blob.into())
    }
}

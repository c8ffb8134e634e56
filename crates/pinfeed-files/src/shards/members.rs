//! A shard's table of members: found by a scan, or recalled from an earlier run's.

use std::io::BufRead;
use std::path::Path;

use pinfeed_core::BoxError;

use super::scan::{TarFile, scan};
use crate::arena::{split_entry, write_entry};
use crate::storage::notes;
use crate::{Blob, Packing, Storage};

/// The note's format: a byte for the packing, the archive's length, and for each member its start, its end and its
/// name. Numbers are u64 in little-endian, and a name follows its length in LEB128.
const KIND: &str = "tar members 1";
const PACKINGS: [Option<Packing>; 3] = [None, Some(Packing::Gzip), Some(Packing::Zstd)];

/// The plain archive, and its files.
pub fn open(path: &Path, storage: Storage) -> pinfeed_core::Result<(Blob, Vec<TarFile>)> {
    let file = Blob::open(path, storage)?;
    find(&file, storage).map_err(|cause| file.error(cause))
}

fn find(file: &Blob, storage: Storage) -> Result<(Blob, Vec<TarFile>), BoxError> {
    let plain = |packing: Option<Packing>, len| {
        packing.map_or(Ok(file.clone()), |packing| packing.open(file.clone(), len, storage))
    };
    if let Some((packing, len, members)) = notes::recall(KIND, file).and_then(|note| parse(&note)) {
        return Ok((plain(packing, Some(len))?, members));
    }
    let packing = Packing::of(file.scanner().fill_buf()?);
    let archive = plain(packing, None)?;
    let members = scan(&archive)?;
    if archive.as_slice().is_none() {
        notes::keep(KIND, file, || write(packing, archive.len(), &members));
    }
    Ok((archive, members))
}

fn write(packing: Option<Packing>, len: u64, members: &[TarFile]) -> Vec<u8> {
    let mut note = vec![packing.map_or(0, |packing| 1 + packing as u8)];
    note.extend(len.to_le_bytes());
    for TarFile { name, data } in members {
        note.extend([data.start, data.end].map(u64::to_le_bytes).as_flattened());
        write_entry(&mut note, name.as_bytes());
    }
    note
}

/// The cache has checked the note's sum.
fn parse(note: &[u8]) -> Option<(Option<Packing>, u64, Vec<TarFile>)> {
    let (&packing, mut rest) = note.split_first()?;
    let number = |rest: &mut &[u8]| rest.split_off(..8)?.try_into().ok().map(u64::from_le_bytes);
    let (len, mut members) = (number(&mut rest)?, Vec::new());
    while !rest.is_empty() {
        let data = number(&mut rest)?..number(&mut rest)?;
        let (name, after) = split_entry(rest);
        rest = after;
        members.push(TarFile { name: str::from_utf8(name).ok()?.into(), data });
    }
    Some((*PACKINGS.get(usize::from(packing))?, len, members))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_of_version_1_is_read_and_written() {
        let note = include_bytes!("../../tests/fixtures/tar-members-1");
        let (packing, len, members) = parse(note).unwrap();
        assert!(matches!(packing, Some(Packing::Zstd)) && len == 10_240);
        let found = Vec::from_iter(members.iter().map(|member| (&*member.name, member.data.clone())));
        assert_eq!(found, [("a.jpg", 512..700), ("a.cls", 1536..1537)]);
        assert_eq!(write(packing, len, &members), note);
    }
}

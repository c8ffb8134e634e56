//! The files that hold a pickle: a plain one, and both of `torch.save`'s formats.

use std::collections::HashMap;
use std::sync::Arc;

use super::archive::Entry;
use super::document::{Document, Storages};
use super::member::Member;
use super::pickle::Pickle;
use super::torch::legacy_storages;
use super::{inflate, pickled};
use crate::array::layout::ByteOrder;
use crate::array::stored::Region;

/// Tensors lie outside the pickle, but NumPy's arrays are inside it.
const MAX_PICKLE_BYTES: u64 = 4 << 30;

/// The pickled number that a file in the older format begins with, after its protocol and any frame.
const LEGACY_MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

pub(super) const OLD_PROTOCOL: &str = "it seems to be a pickle of protocol 0 or 1, as Python 2 wrote by default, \
                                       and only 2 to 5 are read; load it and dump it again with `protocol=4`";

/// The folder that holds everything, if `name` is that of an archive's pickle.
pub(super) fn folder(name: &str) -> Option<&str> {
    name.strip_suffix("data.pkl").filter(|folder| folder.find('/').map(|end| end + 1) == Some(folder.len()))
}

pub(super) fn zip_members(folder: String, entries: Vec<Entry>) -> Result<Vec<Member>, String> {
    let (mut storages, mut pickle) = (Storages { by_key: HashMap::new(), order: ByteOrder::Little }, None);
    for entry in entries {
        let named = |cause| format!("member {:?}: {cause}", entry.name);
        match entry.name.strip_prefix(&folder).unwrap_or_default() {
            "data.pkl" if entry.length > MAX_PICKLE_BYTES => return Err(named(too_long())),
            "data.pkl" => pickle = Some(entry.content().map_err(named)?),
            "byteorder" if *entry.head(4).map_err(named)? == *b"big" => storages.order = ByteOrder::Big,
            name => {
                if let Some(key) = name.strip_prefix("data/") {
                    storages.by_key.insert(key.into(), Arc::new(entry));
                }
            }
        }
    }
    let region = &pickle.expect("the folder was found by its pickle");
    let bytes = &region.head(MAX_PICKLE_BYTES)?;
    pickled::members(&Document { pickle: &Pickle::parse(bytes)?, bytes, region, storages: &storages })
}

fn too_long() -> String {
    format!("its pickle is over the limit of {} GiB", MAX_PICKLE_BYTES >> 30)
}

fn is_legacy(file: &Region) -> Result<bool, String> {
    Ok(file.head(32)?.windows(LEGACY_MAGIC.len()).any(|bytes| bytes == LEGACY_MAGIC))
}

/// Those protocols have no signature. Their data begins with a mark, an empty container or a class.
pub(super) fn has_old_protocol(head: &[u8], file: &Region) -> Result<bool, String> {
    Ok(matches!(head, [b'(' | b']' | b'}' | b'c', ..]) && may_be_pickle(file)?)
}

/// Whether a file that begins like a pickle also ends like one, or is in torch's older format.
pub(super) fn may_be_pickle(file: &Region) -> Result<bool, String> {
    let last = file.part(file.len().saturating_sub(1), 1).map(|last| last.head(1)).transpose()?;
    Ok(last.as_deref() == Some(b".") || is_legacy(file)?)
}

pub(super) fn gzipped_members(file: &Region) -> Result<Vec<Member>, String> {
    pickle_members(&inflate::at_most(inflate::gzip(file), MAX_PICKLE_BYTES)?.ok_or_else(too_long)?.into())
}

/// The arrays of a file that begins with a pickle: a plain one, or torch's older format.
pub(super) fn pickle_members(region: &Region) -> Result<Vec<Member>, String> {
    let is_legacy = is_legacy(region)?;
    if !is_legacy && region.len() > MAX_PICKLE_BYTES {
        return Err(too_long());
    }
    let bytes = &region.head(MAX_PICKLE_BYTES)?;
    let mut read = 0;
    let mut next = || Pickle::parse(&bytes[read..]).inspect(|pickle| read += pickle.length);
    let (pickle, by_key) = if is_legacy {
        let [_magic, _version, _system, pickle, keys] = [next()?, next()?, next()?, next()?, next()?];
        let by_key = legacy_storages(&pickle, &keys, region, read as u64)?;
        (pickle, by_key)
    } else {
        (next()?, HashMap::new())
    };
    let storages = &Storages { by_key, order: ByteOrder::Little };
    let mut members = pickled::members(&Document { pickle: &pickle, bytes, region, storages })?;
    if !is_legacy && Pickle::has_signature(&bytes[pickle.length..]) {
        let warning =
            "several values were dumped to it in turn, and only the first is read; dump them as one";
        let warning = Some(Arc::from(warning));
        members.iter_mut().for_each(|member| member.warning = warning.clone());
    }
    Ok(members)
}

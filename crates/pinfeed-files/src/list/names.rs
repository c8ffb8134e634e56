//! The names of files, as bytes.

use std::path::Path;

use crate::{Entry, list_folder};

/// Those of macOS, Linux and Windows, and of Synology's and QNAP's servers: thumbnails, deleted files and snapshots.
const SYSTEM_FOLDERS: [&str; 9] = [
    "__MACOSX",
    "lost+found",
    "$RECYCLE.BIN",
    "System Volume Information",
    "@eaDir",
    "#recycle",
    "#snapshot",
    "@Recycle",
    "@Recently-Snapshot",
];

/// Those in xz and bzip2 are listed so that they are refused, and not left out unnoticed.
const SHARD_ENDINGS: [&str; 7] = [".tar", ".tar.gz", ".tgz", ".tar.zst", ".tar.zstd", ".tar.xz", ".tar.bz2"];

/// How `name` ends, in lower case, if it is a tar file's.
pub fn shard_ending(name: &[u8]) -> Option<&'static str> {
    SHARD_ENDINGS.into_iter().find(|ending| {
        name[name.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

/// Whether `name` ends in one of `extensions`, in any letter case. They are given without a dot.
pub fn has_extension(name: &[u8], extensions: &[&str]) -> bool {
    let mut parts = name.rsplitn(2, |&byte| byte == b'.');
    let (Some(last), Some(_)) = (parts.next(), parts.next()) else { return false };
    extensions.iter().any(|extension| last.eq_ignore_ascii_case(extension.as_bytes()))
}

/// Whether a file or folder is one that an editor, an operating system or a file server leaves beside the data.
pub fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b".") || SYSTEM_FOLDERS.iter().any(|folder| name == folder.as_bytes())
}

/// A folder's entries that are not hidden, in the order of their names.
pub fn visible_in(folder: &Path) -> std::io::Result<Vec<Entry>> {
    let mut entries = list_folder(folder)?;
    entries.retain(|entry| !is_hidden(entry.name.as_encoded_bytes()));
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

pub(super) fn path_from_bytes(bytes: &[u8]) -> &Path {
    // SAFETY: a list's paths are UTF-8, or come from `as_encoded_bytes` in this process, whole or joined by `/`.
    Path::new(unsafe { std::ffi::OsStr::from_encoded_bytes_unchecked(bytes) })
}

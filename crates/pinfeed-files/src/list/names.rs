//! The names of files, as bytes.

use std::path::Path;

/// Whether `name` ends in one of `extensions`, in any letter case. They are given without a dot.
pub fn has_extension(name: &[u8], extensions: &[&str]) -> bool {
    let mut parts = name.rsplitn(2, |&byte| byte == b'.');
    let (Some(last), Some(_)) = (parts.next(), parts.next()) else { return false };
    extensions.iter().any(|extension| last.eq_ignore_ascii_case(extension.as_bytes()))
}

/// Whether a file or folder is one that an editor or an operating system leaves beside the data.
pub fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b".") || name == b"__MACOSX"
}

pub(super) fn path_from_bytes(bytes: &[u8]) -> &Path {
    // SAFETY: a list's paths are UTF-8, or come from `as_encoded_bytes` in this process, whole or joined by `/`.
    Path::new(unsafe { std::ffi::OsStr::from_encoded_bytes_unchecked(bytes) })
}

//! Files that hold the kind of data which a listing is after, in a format that it does not take.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::names::{has_extension, shard_ending};
use crate::quoting::excerpt;

/// For a listing that takes the first extension, those of the same kind of data. Captions and notes are not among
/// them, since nobody misses those.
const KINDS: [(&str, &[&str]); 3] = [
    (
        "jpg",
        &[
            "avif", "heic", "heif", "hif", "jxl", "jp2", "j2k", "jpx", "mpo", "pbm", "pnm", "pam", "tga",
            "exr", "hdr", "psd", "dcm", "dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2",
        ],
    ),
    (
        "wav",
        &[
            "aac", "m4a", "opus", "oga", "wma", "aif", "aiff", "aifc", "au", "sph", "amr", "caf", "ape",
            "wv", "webm", "mp4",
        ],
    ),
    ("npy", &["pkl", "pickle", "h5", "hdf5", "mat"]),
];

/// Stands for every ending of a tar file.
const TAR: &str = "tar";
/// Those in the root are often what the folders were unpacked from, so they count only if nothing is listed.
const TAR_IN_ROOT: &str = "/tar";

pub struct LeftOut {
    extensions: &'static [&'static str],
    /// By extension, how many there are and the path that sorts first.
    found: Mutex<BTreeMap<&'static str, (usize, Vec<u8>)>>,
}

impl LeftOut {
    pub fn beside(wanted: &[&str]) -> Self {
        let kind = KINDS.iter().find(|(usual, _)| wanted.contains(usual));
        Self { extensions: kind.map_or(&[], |(_, others)| others), found: Mutex::default() }
    }

    /// Takes note of a file that was not listed.
    pub fn note(&self, path: &[u8]) {
        let shard = || shard_ending(path).map(|_| if path.contains(&b'/') { TAR } else { TAR_IN_ROOT });
        let known = self.extensions.iter().copied().find(|&known| has_extension(path, &[known]));
        let Some(extension) = known.or_else(shard) else { return };
        let mut found = self.found.lock();
        let (count, first) = found.entry(extension).or_insert_with(|| (0, path.into()));
        *count += 1;
        if path < first.as_slice() {
            *first = path.into();
        }
    }

    /// One for each extension.
    pub fn warnings(&self, is_nothing_listed: bool) -> Vec<String> {
        let warning = |(&extension, (count, first)): (&&str, &(usize, Vec<u8>))| {
            let files = some_files(*count, first);
            match extension {
                TAR | TAR_IN_ROOT => {
                    format!("{files} left out; unpack such files, or open them as shards with a pattern")
                }
                _ => format!(
                    "{files} left out, as .{extension} is no format that is read here; convert such files"
                ),
            }
        };
        let found = self.found.lock();
        found
            .iter()
            .filter(|&(&extension, _)| is_nothing_listed || extension != TAR_IN_ROOT)
            .map(warning)
            .collect()
    }
}

/// The subject and the verb of a sentence about `count` files.
pub fn some_files(count: usize, first: &[u8]) -> String {
    let first = excerpt(&String::from_utf8_lossy(first));
    if count == 1 { format!("the file {first} is") } else { format!("{count} files such as {first} are") }
}

//! Telling whether a file has changed, without reading it.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::file_system::FileSystem;

const SECOND: i64 = 1_000_000_000;

/// One version of one file. It differs once the file is written to, or another is renamed over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    len: u64,
    /// In nanoseconds since 1970, wrapping.
    modified: i64,
    /// When the inode last changed, which no program can set back.
    changed: i64,
}

impl Stamp {
    /// The stamp of the file at `path`, following links. It costs one `stat`, and opens nothing.
    pub fn of(path: impl AsRef<Path>) -> io::Result<Self> {
        std::fs::metadata(path).map(|metadata| Self::from(&metadata))
    }

    /// The stamp of the object whose identity is `url`. `version` is whatever its server changes with it.
    #[cfg_attr(not(feature = "remote"), allow(dead_code))]
    pub(crate) fn of_object(url: &Path, len: u64, version: Option<&str>) -> Self {
        let name = xxh3_128(url.as_os_str().as_encoded_bytes());
        let modified = version.map_or(0, |version| xxh3_64(version.as_bytes()) as i64);
        // Without a version it never settles, so nothing is kept under it.
        let changed = if version.is_some() { 0 } else { i64::MAX };
        Self { device: (name >> 64) as u64, inode: name as u64, len, modified, changed }
    }

    pub(crate) fn check_is(self, earlier: Self) -> io::Result<()> {
        if self == earlier {
            Ok(())
        } else {
            Err(io::Error::other("the object has been changed since it was opened"))
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// What a `part` of this version is kept under on a disk, if its stamp can be trusted to change with it.
    pub(crate) fn key(&self, part: &[u8]) -> Option<u128> {
        let fields = [self.device, self.inode, self.len, self.modified as u64, self.changed as u64];
        self.is_settled().then(|| xxh3_128(&[fields.map(u64::to_le_bytes).as_flattened(), part].concat()))
    }

    pub(crate) fn is_older_than(&self, time: SystemTime) -> bool {
        time.duration_since(UNIX_EPOCH).is_ok_and(|time| self.modified < time.as_nanos() as i64)
    }

    /// Whether any later write will change the stamp. File times move in ticks, of up to 10 ms or else 2 s,
    /// and a second write within one leaves them as they were.
    pub fn is_settled(&self) -> bool {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 20 };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |age| age.as_nanos() as i64);
        now.saturating_sub(self.changed) > tick
    }

    /// What has happened to the content since `earlier`. New permissions, a new link and a remount are nothing.
    pub(crate) fn change_since(&self, earlier: Self, file_system: FileSystem) -> Option<&'static str> {
        let is_renumbered = file_system == FileSystem::Fuse && self.changed == earlier.changed;
        if self.inode != earlier.inode && !is_renumbered {
            Some("has been replaced")
        } else if self.len < earlier.len {
            Some("has become shorter")
        } else {
            ((self.len, self.modified) != (earlier.len, earlier.modified)).then_some("has been changed")
        }
    }
}

/// A file or a folder in a listing.
#[derive(Debug)]
pub struct Entry {
    /// Without its folder's.
    pub name: std::ffi::OsString,
    /// Links are followed.
    pub is_folder: bool,
    /// Where the listing tells it.
    pub stamp: Option<Stamp>,
}

impl From<&Metadata> for Stamp {
    #[cfg(unix)]
    fn from(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(SECOND).wrapping_add(rest);
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            len: metadata.len(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    #[cfg(not(unix))]
    fn from(metadata: &Metadata) -> Self {
        let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified = age.map_or(0, |age| age.as_nanos() as i64);
        Self { device: 0, inode: 0, len: metadata.len(), modified, changed: modified }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_stamp_changes_when_a_file_of_the_same_length_takes_the_place() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("a"), folder.path().join("b"));
        fs::write(&path, "one").unwrap();
        fs::write(&other, "two").unwrap();
        let before = Stamp::of(&path).unwrap();
        assert_eq!(Stamp::from(&fs::File::open(&path).unwrap().metadata().unwrap()), before);
        fs::rename(&other, &path).unwrap();
        assert_ne!(Stamp::of(&path).unwrap(), before);
    }
}

//! Telling whether a file has changed, without reading it.

use std::fs::Metadata;
use std::io;
use std::path::Path;

/// One version of one file. It differs once the file is written to, or another is renamed over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    len: u64,
    /// In nanoseconds since 1970, wrapping: the times are only compared for equality.
    modified: i64,
    /// When the inode last changed, which no program can set back.
    changed: i64,
}

impl Stamp {
    /// The stamp of the file at `path`, following links. It costs one `stat`, and opens nothing.
    pub fn of(path: impl AsRef<Path>) -> io::Result<Self> {
        std::fs::metadata(path).map(|metadata| Self::from(&metadata))
    }

    /// The file's length in bytes.
    pub fn file_len(&self) -> u64 {
        self.len
    }
}

impl From<&Metadata> for Stamp {
    #[cfg(unix)]
    fn from(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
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
        let age = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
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

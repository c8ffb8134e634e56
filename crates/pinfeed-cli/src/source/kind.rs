//! Telling what a `PATH` holds.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use pinfeed::{ImageFolder, Storage};
use pinfeed_files::{ARRAY_EXTENSIONS, Blob, Entry, TableFormat, stamp_of, url, visible_in};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder { has_subfolders: bool, has_shards: bool, has_tables: bool },
    Image,
    Manifest,
    Shards,
    Arrays,
    Table,
}

/// A file's name comes first, so that a damaged file gets the error of the format that it was meant to have.
/// The first extension that fits decides.
const EXTENSIONS: [(Kind, &[&str]); 5] = [
    (Kind::Arrays, ARRAY_EXTENSIONS),
    (Kind::Arrays, &["pt.tar", "pth.tar", "pkl", "bin"]),
    (Kind::Shards, &["tar", "tar.gz", "tgz", "tar.zst", "tar.zstd", "tar.xz", "tar.bz2"]),
    (Kind::Manifest, &["csv", "tsv", "jsonl", "ndjson", "json", "csv.gz", "tsv.gz", "jsonl.gz"]),
    (Kind::Image, ImageFolder::EXTENSIONS),
];

/// The files by which `save_to_disk` and MDS list their others.
const TABLE_LISTS: [&str; 3] = ["dataset_dict.json", "state.json", "index.json"];

/// How many subfolders of each are looked into for tables, and how deep.
const LOOKED_INTO: usize = 3;

impl Kind {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path.to_string_lossy().contains('{') && !path.exists() {
            // A pattern, such as `train-{000..146}.tar`.
            return Ok(Self::of_name(path).filter(|&kind| kind == Self::Table).unwrap_or(Self::Shards));
        }
        if url::is_url(path) {
            return Self::of_url(path);
        }
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Self::of_folder(path);
        }
        if !metadata.is_file() {
            return Err(io::Error::other("this is neither a folder nor an ordinary file"));
        }
        Self::of_file(path)
    }

    fn of_url(path: &Path) -> io::Result<Self> {
        let is_file = |path: &Path| stamp_of(path).is_ok();
        match Self::of_name(path) {
            Some(_) => Self::of_file(path),
            None if url::is_web(path)
                && TABLE_LISTS.iter().any(|name| is_file(&url::join(path, name.as_ref()))) =>
            {
                Ok(Self::Table)
            }
            None if url::is_web(path) && !url::shown(path).to_string_lossy().ends_with('/') => {
                Self::of_file(path)
            }
            None => match Self::of_folder(path) {
                Err(error) if error.kind() == ErrorKind::NotFound && is_file(path) => Self::of_file(path),
                kind => kind,
            },
        }
    }

    fn of_file(path: &Path) -> io::Result<Self> {
        match Self::of_name(path) {
            Some(_)
                if url::shown(path).ends_with("index.json") && Self::holds_tables(&url::parent(path), 0) =>
            {
                Ok(Self::Table)
            }
            Some(kind) => Ok(kind),
            None => Self::of_content(path),
        }
    }

    fn of_folder(folder: &Path) -> io::Result<Self> {
        let entries = visible_in(folder)?;
        let has = |kind| entries.iter().any(|entry| Self::of_name(entry.name.as_ref()) == Some(kind));
        let (has_subfolders, has_shards) = (entries.iter().any(|entry| entry.is_folder), has(Self::Shards));
        let has_tables = !has_shards && Self::are_tables(folder, &entries, LOOKED_INTO);
        Ok(Self::Folder { has_subfolders, has_shards, has_tables })
    }

    fn holds_tables(folder: &Path, depth: usize) -> bool {
        url::is_web(folder)
            || visible_in(folder).is_ok_and(|entries| Self::are_tables(folder, &entries, depth))
    }

    fn are_tables(folder: &Path, entries: &[Entry], depth: usize) -> bool {
        let is_table = |entry: &Entry| {
            Self::of_name(entry.name.as_ref()) == Some(Self::Table)
                || entry.name.to_string_lossy().contains(".mds")
        };
        let mut subfolders = entries.iter().filter(|entry| entry.is_folder && depth > 0).take(LOOKED_INTO);
        entries.iter().any(is_table)
            || subfolders.any(|entry| Self::holds_tables(&folder.join(&entry.name), depth - 1))
    }

    fn of_name(path: &Path) -> Option<Self> {
        if TableFormat::of_name(path).is_some() {
            return Some(Self::Table);
        }
        let name = url::shown(path).file_name()?.to_string_lossy().to_lowercase();
        let fits = |extension: &&str| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        EXTENSIONS.iter().find(|(_, extensions)| extensions.iter().any(fits)).map(|&(kind, _)| kind)
    }

    fn of_content(path: &Path) -> io::Result<Self> {
        let named_by_caller = |error: pinfeed::Error| io::Error::other(error.reason().to_string());
        let file = Blob::open(path, Storage::default()).map_err(named_by_caller)?;
        Ok(Self::of_head(&file.read_unnamed(0..file.len().min(512))?))
    }

    fn of_head(head: &[u8]) -> Self {
        let is_text = head.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
        match head {
            _ if head.get(257..262) == Some(b"ustar") => Self::Shards,
            [b'P', b'A', b'R', b'1', 0x15, ..] | [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Self::Table,
            // A PNM is the only image that can look like text. Other text may start as one does, with `BM`.
            [b'P', b'1'..=b'7', space, ..] if space.is_ascii_whitespace() => Self::Image,
            _ if is_text => Self::Manifest,
            // The byte-order marks of UTF-16.
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Manifest,
            // BigTIFF, which `guess_format` does not know.
            [b'I', b'I', b'+', 0, ..] | [b'M', b'M', 0, b'+', ..] => Self::Image,
            _ if image::guess_format(head).is_ok() => Self::Image,
            _ => Self::Arrays,
        }
    }
}

/// Whether a file starts as COCO's do.
pub fn looks_like_coco(path: &Path) -> bool {
    const FIRST_KEYS: [&str; 6] = ["info", "licenses", "images", "annotations", "categories", "type"];
    let head = Blob::open(path, Storage::default()).and_then(|file| file.read(0..file.len().min(64)));
    let head = String::from_utf8_lossy(head.as_deref().unwrap_or_default());
    let is_json =
        url::shown(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    is_json && head.split('"').nth(1).is_some_and(|key| FIRST_KEYS.contains(&key))
}

#[cfg(test)]
mod tests {
    use super::{Kind, Path};

    #[test]
    fn a_checkpoint_named_tar_is_an_array_file() {
        for (name, kind) in
            [("m.pth.tar", Kind::Arrays), ("M.PT.TAR", Kind::Arrays), ("depth.tar", Kind::Shards)]
        {
            assert!(Kind::of_name(Path::new(name)) == Some(kind), "{name}");
        }
    }

    #[test]
    fn text_is_a_manifest_however_it_starts() {
        for head in [&b"BMW/1.jpg 0\n"[..], b"P1/1.jpg 0\n", b"\xff\xfea\0", b"\xfe\xff\0a"] {
            assert!(Kind::of_head(head) == Kind::Manifest, "{head:?}");
        }
        for head in [&b"BM\x3a\0\0\0"[..], b"P1\n1 1\n0\n", b"II+\0\x08\0"] {
            assert!(Kind::of_head(head) == Kind::Image, "{head:?}");
        }
    }
}

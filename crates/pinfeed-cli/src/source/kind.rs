//! Telling what a `PATH` holds.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use pinfeed::ImageFolder;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder { has_subfolders: bool, has_shards: bool },
    Image,
    Manifest,
    Shards,
    Arrays,
}

/// A file's name comes first, so that a damaged file gets the error of the format that it was meant to have.
/// The first extension that fits decides.
const EXTENSIONS: [(Kind, &[&str]); 4] = [
    (Kind::Arrays, &["npy", "npz", "safetensors", "pt", "pth", "pt.tar", "pth.tar", "pkl", "bin"]),
    (Kind::Shards, &["tar", "tar.gz", "tgz", "tar.zst", "tar.xz", "tar.bz2"]),
    (Kind::Manifest, &["csv", "tsv", "jsonl", "ndjson", "json", "csv.gz", "tsv.gz", "jsonl.gz"]),
    (Kind::Image, ImageFolder::EXTENSIONS),
];

impl Kind {
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = match fs::metadata(path) {
            // A pattern, such as `train-{000..146}.tar`.
            Err(_) if path.to_string_lossy().contains('{') => return Ok(Self::Shards),
            metadata => metadata?,
        };
        if metadata.is_dir() {
            return Self::of_folder(path);
        }
        if !metadata.is_file() {
            return Err(io::Error::other("this is neither a folder nor an ordinary file"));
        }
        Self::of_name(path).map_or_else(|| Self::of_content(path), Ok)
    }

    fn of_folder(folder: &Path) -> io::Result<Self> {
        let (mut has_subfolders, mut has_shards) = (false, false);
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "__MACOSX" {
                continue;
            }
            let (path, kind) = (entry.path(), entry.file_type()?);
            has_subfolders |= kind.is_dir() || kind.is_symlink() && path.is_dir();
            has_shards |= Self::of_name(&path) == Some(Self::Shards);
        }
        Ok(Self::Folder { has_subfolders, has_shards })
    }

    fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let fits = |extension: &&str| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        EXTENSIONS.iter().find(|(_, extensions)| extensions.iter().any(fits)).map(|&(kind, _)| kind)
    }

    fn of_content(path: &Path) -> io::Result<Self> {
        let mut head = Vec::new();
        File::open(path)?.take(512).read_to_end(&mut head)?;
        Ok(Self::of_head(&head))
    }

    fn of_head(head: &[u8]) -> Self {
        let is_text = head.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
        match head {
            _ if head.get(257..262) == Some(b"ustar") => Self::Shards,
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

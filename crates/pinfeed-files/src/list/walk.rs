//! Listing a folder and all below it, in parallel and in torchvision's order.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use pinfeed_core::{Error, Result};

use super::names::{has_extension, is_hidden, path_from_bytes};
use crate::arena::{Arena, Block};
use crate::parallel::try_map;

const MAX_DEPTH: usize = 64;

/// How often links may lead to one folder. Links to folders of links multiply, and would never finish.
const MAX_VISITS: usize = 1024;

/// One listing of a root. Links are followed, and hidden names are skipped.
pub struct Walk<'a> {
    root: &'a Path,
    extensions: &'a [&'a str],
    top: Place<'static>,
    /// For each folder that a link leads to, how often one has.
    visits: Mutex<HashMap<PathBuf, usize>>,
}

/// A folder, and the way that led to it.
struct Place<'a> {
    /// With every link resolved.
    real_path: PathBuf,
    parent: Option<&'a Place<'a>>,
}

impl Place<'_> {
    fn way_up(&self) -> impl Iterator<Item = &Place<'_>> {
        std::iter::successors(Some(self), |place| place.parent)
    }
}

/// What one folder holds. All paths are relative to the root.
#[derive(Default)]
pub struct Listing {
    pub files: Block,
    pub subfolders: Vec<Subfolder>,
}

pub struct Subfolder {
    pub path: Box<[u8]>,
    is_link: bool,
}

impl<'a> Walk<'a> {
    pub fn new(root: &'a Path, extensions: &'a [&'a str]) -> Result<Self> {
        let real_path = fs::canonicalize(root).map_err(|cause| Error::file(root, cause))?;
        if !real_path.is_dir() {
            return Err(Error::file(root, "this is a file, not a folder"));
        }
        Ok(Self { root, extensions, top: Place { real_path, parent: None }, visits: Mutex::default() })
    }

    pub fn list_root(&self) -> Result<Listing> {
        self.list(b"", &self.top).map_err(|cause| Error::file(self.root, cause))
    }

    pub fn all_files(&self) -> Result<Arena> {
        Ok(in_order(self.descend(b"", self.list_root()?, &self.top)?))
    }

    /// All files below one of the root's subfolders.
    pub fn files_below(&self, folder: &Subfolder) -> Result<Arena> {
        Ok(in_order(self.visit(folder, &self.top)?))
    }

    fn visit(&self, folder: &Subfolder, parent: &Place<'_>) -> Result<Vec<(Box<[u8]>, Block)>> {
        let error = |cause| Error::file(self.root.join(path_from_bytes(&folder.path)), cause);
        let place = self.enter(folder, parent).map_err(error)?;
        let listing = self.list(&folder.path, &place).map_err(error)?;
        self.descend(&folder.path, listing, &place)
    }

    /// The path and the files of a listed folder, and of each folder below it.
    fn descend(&self, path: &[u8], listing: Listing, place: &Place<'_>) -> Result<Vec<(Box<[u8]>, Block)>> {
        let below = try_map(&listing.subfolders, |folder| self.visit(folder, place))?;
        Ok([(path.into(), listing.files)].into_iter().chain(below.into_iter().flatten()).collect())
    }

    fn enter<'p>(&self, folder: &Subfolder, parent: &'p Place<'p>) -> io::Result<Place<'p>> {
        if parent.way_up().count() > MAX_DEPTH {
            return Err(io::Error::other(format!("folders are nested more than {MAX_DEPTH} deep")));
        }
        let mut real_path =
            parent.real_path.join(path_from_bytes(&folder.path).file_name().unwrap_or_default());
        if folder.is_link {
            real_path = fs::canonicalize(real_path)?;
            let target = real_path.display();
            if parent.way_up().any(|place| place.real_path.starts_with(&real_path)) {
                return Err(io::Error::other(format!("this link makes a loop: it leads back to {target}")));
            }
            if *self.visits.lock().entry(real_path.clone()).and_modify(|n| *n += 1).or_insert(1) > MAX_VISITS
            {
                return Err(io::Error::other(format!("links lead to {target} more than {MAX_VISITS} times")));
            }
        }
        Ok(Place { real_path, parent: Some(parent) })
    }

    fn list(&self, folder: &[u8], place: &Place<'_>) -> io::Result<Listing> {
        let mut listing = Listing::default();
        let mut path = if folder.is_empty() { Vec::new() } else { [folder, b"/"].concat() };
        let prefix_len = path.len();
        for entry in fs::read_dir(&place.real_path)? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            if is_hidden(name) {
                continue;
            }
            path.truncate(prefix_len);
            path.extend_from_slice(name);
            let kind = entry.file_type()?;
            let is_wanted = has_extension(name, self.extensions);
            // In the root a dot proves nothing: `St. Bernard` is a class.
            let is_named_like_file = is_wanted || !folder.is_empty() && name.contains(&b'.');
            if kind.is_dir() || kind.is_symlink() && links_to_folder(&entry, is_named_like_file)? {
                listing
                    .subfolders
                    .push(Subfolder { path: path.as_slice().into(), is_link: kind.is_symlink() });
            } else if is_wanted {
                if listing.files.is_full() {
                    return Err(io::Error::other("the paths of this one folder take more than 4 GiB"));
                }
                listing.files.push(&path);
            }
        }
        listing.files.shrink_to_fit();
        listing.files.sort();
        listing.subfolders.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }
}

/// A broken link that is named like a file counts as one, and fails as its own sample. Any other may be a
/// whole class on a disk that is not mounted, and to skip it would shift the labels.
fn links_to_folder(link: &DirEntry, is_named_like_file: bool) -> io::Result<bool> {
    match fs::metadata(link.path()) {
        Ok(target) => Ok(target.is_dir()),
        Err(_) if is_named_like_file => Ok(false),
        Err(cause) => Err(io::Error::other(format!("the link {:?} is broken: {cause}", link.file_name()))),
    }
}

/// torchvision compares whole paths as text, so `a-b` comes between `a` and `a/b`.
fn in_order(mut folders: Vec<(Box<[u8]>, Block)>) -> Arena {
    folders.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut files = Arena::default();
    folders.into_iter().for_each(|(_, block)| files.push_block(block));
    files
}

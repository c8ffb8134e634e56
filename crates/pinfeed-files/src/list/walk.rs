//! Listing a folder and all below it, in parallel and in torchvision's order.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use pinfeed_core::{Error, Result};

use super::left_out::LeftOut;
use super::names::{has_extension, is_hidden, path_from_bytes};
use crate::arena::{Arena, Block};
use crate::parallel::try_map;
use crate::{Stamp, list_folder, url};

const MAX_DEPTH: usize = 64;

/// How often links may lead to one folder. Links to folders of links multiply, and would never finish.
const MAX_VISITS: usize = 1024;

/// Of the objects behind a URL, by their paths below the root.
pub type Versions = HashMap<Box<[u8]>, Stamp>;

/// One listing of a root. Links are followed, and hidden names are skipped.
pub struct Walk<'a> {
    root: &'a Path,
    extensions: &'a [&'a str],
    top: Place<'static>,
    /// For each folder that a link leads to, how often one has.
    visits: Mutex<HashMap<PathBuf, usize>>,
    versions: Mutex<Versions>,
    pub left_out: LeftOut,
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
        let real_path = if url::is_url(root) { Ok(root.into()) } else { fs::canonicalize(root) };
        let real_path = real_path.map_err(|cause| Error::file(root, cause))?;
        if !url::is_url(root) && !real_path.is_dir() {
            return Err(Error::file(root, "this is a file, not a folder"));
        }
        let (visits, versions) = Default::default();
        Ok(Self {
            root,
            extensions,
            top: Place { real_path, parent: None },
            visits,
            versions,
            left_out: LeftOut::beside(extensions),
        })
    }

    pub fn into_versions(self) -> Versions {
        self.versions.into_inner()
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
        let prefix = if folder.is_empty() { Vec::new() } else { [folder, b"/"].concat() };
        if url::is_url(&place.real_path) {
            self.add_objects(prefix, place, &mut listing)?;
        } else {
            self.add_files(prefix, place, &mut listing)?;
        }
        listing.files.shrink_to_fit();
        listing.files.sort();
        listing.subfolders.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }

    fn add_files(&self, mut path: Vec<u8>, place: &Place<'_>, listing: &mut Listing) -> io::Result<()> {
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
            let is_named_like_file = is_wanted || prefix_len > 0 && name.contains(&b'.');
            if kind.is_dir() || kind.is_symlink() && links_to_folder(&entry, is_named_like_file)? {
                listing
                    .subfolders
                    .push(Subfolder { path: path.as_slice().into(), is_link: kind.is_symlink() });
            } else if is_wanted {
                listing.add_file(&path)?;
            } else {
                self.left_out.note(&path);
            }
        }
        Ok(())
    }

    fn add_objects(&self, prefix: Vec<u8>, place: &Place<'_>, listing: &mut Listing) -> io::Result<()> {
        let entries = match list_folder(&place.real_path) {
            // A store may list a folder that holds nothing.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !prefix.is_empty() => Vec::new(),
            entries => entries?,
        };
        for entry in entries.iter().filter(|entry| !is_hidden(entry.name.as_encoded_bytes())) {
            let path: Box<[u8]> = [&prefix, entry.name.as_encoded_bytes()].concat().into();
            if entry.is_folder {
                listing.subfolders.push(Subfolder { path, is_link: false });
            } else if has_extension(&path, self.extensions) {
                listing.add_file(&path)?;
                self.versions.lock().extend(entry.stamp.map(|stamp| (path, stamp)));
            } else {
                self.left_out.note(&path);
            }
        }
        Ok(())
    }
}

impl Listing {
    fn add_file(&mut self, path: &[u8]) -> io::Result<()> {
        if self.files.is_full() {
            return Err(io::Error::other("the paths of this one folder take more than 4 GiB"));
        }
        self.files.push(path);
        Ok(())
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

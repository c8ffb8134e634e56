//! A list of paths, and reading its files.

use std::fmt;
use std::path::{Path, PathBuf};

use pinfeed_core::{Error, Result};
use rayon::prelude::*;

use super::names::path_from_bytes;
use super::walk::Walk;
use crate::arena::Arena;
use crate::parallel::in_pool_for;
use crate::storage::{Blob, Bytes, LooseFiles, ReadAhead, Stamp, Storage, preload_file, url};

/// Paths under one root, and the way to their bytes. Methods that take an index panic past the end.
pub struct FileList {
    /// As the user gave it, for names and messages.
    root: PathBuf,
    /// For reading, whatever the working directory has become.
    absolute_root: PathBuf,
    paths: Arena,
    storage: Storage,
    /// Empty unless preloaded. A file on a ramdisk is `None`, and so is one that could not be read, whose
    /// error then comes with its sample.
    preloaded: Vec<Option<(Bytes, Stamp)>>,
    read_ahead: ReadAhead,
    loose: LooseFiles,
    warnings: Vec<String>,
}

impl FileList {
    pub(crate) fn new(root: &Path, mut paths: Arena, storage: Storage) -> Result<Self> {
        paths.shrink_to_fit();
        let absolute_root = match url::split(root) {
            Some(_) => root.into(),
            None => {
                std::path::absolute(Path::new(".").join(root)).map_err(|cause| Error::file(root, cause))?
            }
        };
        let first = url::join(&absolute_root, path_from_bytes(paths.iter().next().unwrap_or_default()));
        let loose = LooseFiles::new(paths.len(), &url::parent(&first), storage);
        let (preloaded, read_ahead, warnings) = Default::default();
        let mut list =
            Self { root: root.into(), absolute_root, paths, storage, preloaded, read_ahead, loose, warnings };
        if storage == Storage::Preloaded {
            let preload = |index| match list.absolute_path(index) {
                path if url::is_url(&path) => list.loose.read(index, path).ok(),
                path => preload_file(&path).ok().flatten(),
            };
            list.preloaded =
                in_pool_for(&first, || Ok((0..list.len()).into_par_iter().map(preload).collect()))?;
        }
        Ok(list)
    }

    /// Holds the objects to the versions that `walk` saw, and warns of what it left out.
    pub(super) fn found_by(mut self, walk: Walk<'_>) -> Self {
        self.warnings =
            walk.left_out.warnings(self.is_empty()).iter().map(|warning| self.of_root(warning)).collect();
        let versions = walk.into_versions();
        if !versions.is_empty() {
            let known =
                self.paths.iter().enumerate().filter_map(|(index, path)| Some((index, versions.get(path)?)));
            known.for_each(|(index, &stamp)| self.loose.expect(index, stamp));
        }
        self
    }

    /// The files in `root` and its subfolders that have one of `extensions`, by folder and then by name.
    pub fn walk(root: &Path, extensions: &[&str], storage: Storage) -> Result<Self> {
        let walk = Walk::new(root, extensions)?;
        let paths = in_pool_for(root, || walk.all_files())?;
        Ok(Self::new(root, paths, storage)?.found_by(walk))
    }

    /// The given files, in their order.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, storage: Storage) -> Result<Self> {
        let mut arena = Arena::default();
        paths.into_iter().for_each(|path| arena.push(path.as_ref().as_os_str().as_encoded_bytes()));
        Self::new(Path::new(""), arena, storage)
    }

    /// The number of files.
    pub fn len(&self) -> usize {
        self.paths.len()
    }

    /// Whether there are no files.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The file's path, starting with the root as it was given, less any secret.
    pub fn path(&self, index: usize) -> PathBuf {
        let path = url::join(&self.root, self.relative_path(index));
        if url::is_web(&path) { url::shown(&path) } else { path }
    }

    /// The path as text, for [`Dataset::name`](pinfeed_core::Dataset::name). `None` past the end.
    pub fn name(&self, index: usize) -> Option<String> {
        (index < self.len()).then(|| self.path(index).to_string_lossy().into_owned())
    }

    fn absolute_path(&self, index: usize) -> PathBuf {
        url::join(&self.absolute_root, self.relative_path(index))
    }

    fn relative_path(&self, index: usize) -> &Path {
        path_from_bytes(self.paths.get(index))
    }

    /// The file's bytes, and the stamp that it had when they were read.
    pub fn read(&self, index: usize) -> Result<(Bytes, Stamp)> {
        if let Some(Some(preloaded)) = self.preloaded.get(index) {
            return Ok(preloaded.clone());
        }
        self.loose
            .read(index, self.absolute_path(index))
            .map_err(|cause| Error::file(self.path(index), cause))
    }

    /// The stamp that [`read`](Self::read) would give, without reading anything.
    pub fn stamp(&self, index: usize) -> Option<Stamp> {
        match self.preloaded.get(index) {
            Some(Some((_, stamp))) => Some(*stamp),
            _ => self.loose.stamp(index, &self.absolute_path(index)),
        }
    }

    /// The file, for values that need no decoding: mapped if that is faster than the copy that it saves.
    pub(crate) fn map_or_read(&self, index: usize) -> Result<Blob> {
        const MIN_MAPPED_BYTES: u64 = 256 << 10;
        let path = self.absolute_path(index);
        if self.storage == Storage::Mapped && path.metadata().is_ok_and(|file| file.len() >= MIN_MAPPED_BYTES)
        {
            // If this fails, so does the read, whose error names the file as the user gave it.
            if let Ok(blob) = Blob::open(path, self.storage) {
                return Ok(blob);
            }
        }
        self.read(index).map(|(bytes, _)| bytes.into())
    }

    /// Starts reading the files that are not cached.
    pub fn will_need(&self, indices: &[usize]) {
        self.will_need_unless(indices, |_| false);
    }

    /// As [`will_need`](Self::will_need), passing over any file that `is_held` in another cache.
    pub fn will_need_unless(&self, indices: &[usize], is_held: impl Fn(Stamp) -> bool) {
        if self.storage != Storage::Preloaded {
            let fetch = |&index: &usize| {
                index >= self.len() || self.loose.fetch(index, self.absolute_path(index), &is_held)
            };
            self.read_ahead.run(indices, fetch);
        }
    }

    /// For [`Dataset::data_warnings`](pinfeed_core::Dataset::data_warnings).
    pub fn data_warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// A warning that starts with the root.
    pub(super) fn of_root(&self, warning: &str) -> String {
        format!("{}: {warning}", url::shown(&self.root).display())
    }

    /// A hash of the paths below the root.
    pub fn fingerprint(&self) -> u64 {
        self.paths.fingerprint()
    }
}

impl fmt::Debug for FileList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} files in {:?}", self.len(), url::shown(&self.root))
    }
}

//! Opening a COCO file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::{Error, Result};
use pinfeed_files::{Blob, FileList, Packing, Storage, url};

use super::CocoOptions;
use super::catalog::Catalog;
use super::dataset::{Coco, Shared};
use super::scan::scan;
use crate::sources::rows::combine;

impl Coco {
    /// Reads an annotation file, whose `file_name`s start from the folder `images`. Either may be a URL, and the file may
    /// be in gzip. No picture is looked at until it is asked for.
    pub fn open(annotations: impl AsRef<Path>, images: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(annotations, images)
    }

    /// A way to open a file with other settings.
    pub fn options() -> CocoOptions {
        CocoOptions::default()
    }
}

impl CocoOptions {
    /// As [`Coco::open`].
    pub fn open(&self, annotations: impl AsRef<Path>, images: impl AsRef<Path>) -> Result<Coco> {
        let (file, images) = (self.open_file(annotations.as_ref())?, images.as_ref());
        if !url::is_url(images) {
            std::fs::read_dir(Path::new(".").join(images)).map_err(|cause| Error::file(images, cause))?;
        }
        let (catalog, names) = Catalog::new(scan(&file)?, self.contiguous_labels, !self.drop_bad_objects)
            .map_err(|cause| file.error(cause))?;
        let files = FileList::from_paths(names.into_iter().map(|name| path_of(images, &name)), self.storage)?;
        let fingerprint = combine(file.sample_hash()?.0, catalog.pictures.len() as u64);
        Ok(Coco(Arc::new(Shared { file, catalog, files, fingerprint, options: self.clone() })))
    }

    fn open_file(&self, path: &Path) -> Result<Blob> {
        let storage = if self.storage == Storage::Preloaded { self.storage } else { Storage::default() };
        // Mapped pages would count as the process's memory, and a file that is exported again would crash it.
        let file = Blob::open(path, storage)?.downloaded()?.unmapped();
        match Packing::of(&file.read(0..file.len().min(8))?) {
            Some(packing) => {
                packing.open(file.clone(), None, Storage::Preloaded).map_err(|cause| file.error(cause))
            }
            None => Ok(file),
        }
    }
}

/// A file that was written on Windows has backslashes, but a name on Linux may hold one too.
fn path_of(images: &Path, name: &str) -> PathBuf {
    let path = url::join(images, name.as_ref());
    if name.contains('\\') && !path.exists() {
        url::join(images, name.replace('\\', "/").as_ref())
    } else {
        path
    }
}

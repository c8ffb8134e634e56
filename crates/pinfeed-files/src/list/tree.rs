//! A folder with a subfolder for each class.

use std::iter::repeat_n;
use std::path::Path;

use pinfeed_core::{Error, Result};

use super::FileList;
use super::walk::Walk;
use crate::Storage;
use crate::arena::Arena;
use crate::parallel::{in_pool_for, try_map};

/// Classes are listed this many at a time, so that a million small ones are not all held twice.
const CLASSES_AT_ONCE: usize = 1024;

/// The files of a class-folder tree, in torchvision's order and with its class numbers.
#[derive(Debug)]
pub struct ClassTree {
    files: FileList,
    classes: Vec<String>,
    /// For each class, the index after its last file.
    ends: Vec<usize>,
}

impl ClassTree {
    /// Lists the files that have one of `extensions`. A class with none keeps its number.
    pub fn open(root: &Path, extensions: &[&str], storage: Storage) -> Result<Self> {
        let walk = Walk::new(root, extensions)?;
        let folders = walk.list_root()?.subfolders;
        if folders.is_empty() {
            let cause = "there are no class folders here; put each class's files in a folder of its own, \
                         or open them without labels as `ImageFiles` or `ArrayFiles`";
            return Err(Error::file(root, cause));
        }
        let (mut paths, mut ends) = (Arena::default(), Vec::with_capacity(folders.len()));
        in_pool_for(root, || {
            for some_folders in folders.chunks(CLASSES_AT_ONCE) {
                for class in try_map(some_folders, |folder| walk.files_below(folder))? {
                    paths.append(class);
                    ends.push(paths.len());
                }
            }
            Ok(())
        })?;
        let classes =
            folders.iter().map(|folder| String::from_utf8_lossy(&folder.path).into_owned()).collect();
        Ok(Self {
            files: FileList::new(root, paths, storage)?.expecting(&walk.into_versions()),
            classes,
            ends,
        })
    }

    /// The files of all classes.
    pub fn files(&self) -> &FileList {
        &self.files
    }

    /// The class folders' names, sorted.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The class of one file.
    pub fn label(&self, index: usize) -> i64 {
        self.ends.partition_point(|&end| end <= index) as i64
    }

    /// The class of each file.
    pub fn labels(&self) -> Vec<i64> {
        let mut labels = Vec::with_capacity(self.files.len());
        for (class, &end) in (0..).zip(&self.ends) {
            labels.extend(repeat_n(class, end - labels.len()));
        }
        labels
    }
}

//! A folder with a subfolder for each class.

use std::iter::repeat_n;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::hash_values;
use pinfeed_core::{Error, Result};

use super::FileList;
use super::left_out::some_files;
use super::walk::{Listing, Walk};
use crate::arena::Arena;
use crate::classes::spelled_twice;
use crate::parallel::{in_pool_for, try_map};
use crate::quoting::{excerpt, name_list};
use crate::{Classes, Storage};

/// Classes are listed this many at a time, so that a million small ones are not all held twice.
const CLASSES_AT_ONCE: usize = 1024;

const SPLITS: [&str; 9] =
    ["train", "training", "val", "valid", "validation", "dev", "eval", "test", "testing"];

/// The files of a class-folder tree, in torchvision's order and with its class numbers.
#[derive(Clone, Debug)]
pub struct ClassTree {
    files: Arc<FileList>,
    /// The class folders' names, sorted.
    folders: Vec<String>,
    /// For each folder, the index after its last file.
    ends: Vec<usize>,
    /// The classes that the user gave, and each folder's number among them.
    given: Option<(Classes, Vec<i64>)>,
    /// The warning of files that lie in no class.
    loose: Option<String>,
}

impl ClassTree {
    /// Lists the files that have one of `extensions`. A class with none keeps its number.
    pub fn open(root: &Path, extensions: &[&str], storage: Storage) -> Result<Self> {
        let walk = Walk::new(root, extensions)?;
        let Listing { files: loose, subfolders: folders } = walk.list_root()?;
        if folders.is_empty() {
            let cause = "there are no class folders here; put each class's files in a folder of its own, \
                         or open them without labels, in Rust as `ImageFiles` or `ArrayFiles`";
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
        let folders =
            folders.iter().map(|folder| String::from_utf8_lossy(&folder.path).into_owned()).collect();
        let loose = loose.iter().next().map(|first| {
            let files = some_files(loose.iter().count(), first);
            format!("{files} left out for lying beside the class folders; move such files into one, or open the folder without labels")
        });
        let files = FileList::new(root, paths, storage)?.found_by(walk).into();
        Ok(Self { files, folders, ends, given: None, loose })
    }

    /// The same files, with each folder numbered by its place among `names`. With no names, nothing changes.
    pub fn with_classes(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let classes = Classes::new(names)?;
        if classes.names().is_empty() {
            return Ok(self.clone());
        }
        let label = |(folder, count): (&String, usize)| match classes.label(folder) {
            // No sample has an empty folder's label.
            Err(_) if count == 0 => Ok(0),
            label => label.map_err(|error| Error::file(self.files.root(), format!("the folder {error}"))),
        };
        let labels = self.folders.iter().zip(self.counts()).map(label).collect::<Result<_>>()?;
        Ok(Self { given: Some((classes, labels)), ..self.clone() })
    }

    /// The files of all classes.
    pub fn files(&self) -> &FileList {
        &self.files
    }

    /// The names that were given, or else the class folders', sorted.
    pub fn classes(&self) -> &[String] {
        self.given.as_ref().map_or(&self.folders, |(classes, _)| classes.names())
    }

    /// The class of one file.
    pub fn label(&self, index: usize) -> i64 {
        self.label_of_folder(self.ends.partition_point(|&end| end <= index))
    }

    /// The class of each file.
    pub fn labels(&self) -> Vec<i64> {
        let mut labels = Vec::with_capacity(self.files.len());
        for (folder, count) in self.counts().enumerate() {
            labels.extend(repeat_n(self.label_of_folder(folder), count));
        }
        labels
    }

    fn label_of_folder(&self, folder: usize) -> i64 {
        self.given.as_ref().map_or(folder as i64, |(_, labels)| labels[folder])
    }

    /// How many files each folder has.
    fn counts(&self) -> impl Iterator<Item = usize> {
        self.ends.iter().scan(0, |start, &end| Some(end - std::mem::replace(start, end)))
    }

    /// That of the files, and of the labels if they are not the folders' own.
    pub fn fingerprint(&self) -> u64 {
        match &self.given {
            Some((classes, labels)) if classes.names() != self.folders => {
                hash_values(labels.iter().map(|&label| label as u64).chain([self.files.fingerprint()]))
            }
            _ => self.files.fingerprint(),
        }
    }

    /// For [`Dataset::data_warnings`](pinfeed_core::Dataset::data_warnings).
    pub fn data_warnings(&self) -> Vec<String> {
        let of_classes = if self.given.is_none() { self.doubt_of_classes() } else { None };
        let own = self.loose.iter().chain(&of_classes).map(|warning| self.files.of_root(warning));
        self.files.data_warnings().into_iter().chain(own).collect()
    }

    fn doubt_of_classes(&self) -> Option<String> {
        // One alone proves nothing: `train` is a class of CIFAR-100.
        let is_split = |folder: &&String| SPLITS.iter().any(|split| folder.eq_ignore_ascii_case(split));
        let splits = Vec::from_iter(self.folders.iter().filter(is_split));
        let doubt = match self.folders.as_slice() {
            [only] => format!(
                "it has a single class, {}; open that folder if the classes are inside it",
                excerpt(only)
            ),
            _ if splits.len() > 1 => {
                format!("its classes {} are named like splits; open one of those folders", name_list(&splits))
            }
            folders => format!("{}; merge them", spelled_twice(folders)?),
        };
        Some(format!("{doubt}, or confirm them by giving the `classes`, in Rust to `with_classes`"))
    }
}

//! A folder in which each array file is one sample.

use std::path::Path;

use pinfeed::{ArrayFile, BoxError, Dataset, Storage};
use pinfeed_core::internal::{check_index, forward};
use pinfeed_files::{ARRAY_EXTENSIONS, FileList, as_one_row};

use crate::terminal;

/// Gives the name, type and shape of each array in a file, once it has been read as a loader would.
pub struct ArrayFiles(FileList);

impl ArrayFiles {
    /// `None` unless `path` is a folder with some, at any depth.
    pub fn below(path: &Path) -> Option<Self> {
        let files = FileList::walk(path, ARRAY_EXTENSIONS, Storage::default()).ok()?;
        Some(Self(files)).filter(|found| !found.is_empty())
    }
}

impl Dataset for ArrayFiles {
    type Item = Vec<String>;

    fn get(&self, index: usize) -> Result<Vec<String>, BoxError> {
        check_index(index, self.len())?;
        let file = ArrayFile::open(self.0.path(index))?;
        let describe = |name: &str| {
            let array = as_one_row(&file, name)?;
            array.get(0)?;
            array.data_warnings().into_iter().for_each(|warning| terminal::remark("warning", warning));
            Ok(format!("{name}: {} {:?}", array.dtype(), &array.shape()[1..]))
        };
        file.names().map(describe).collect()
    }

    forward!(len, name, data_warnings => |this| this.0);
}

//! A folder in which each array file is one sample.

use std::path::Path;

use pinfeed::{ArrayFile, BoxError, Dataset, Storage};
use pinfeed_core::internal::{check_index, forward};
use pinfeed_files::FileList;

use crate::source::ARRAY_EXTENSIONS;

/// Gives the name, type and shape of each array in a file, once all its rows have been read.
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
            let array = file.any(name)?;
            // Rows without values have nothing to go wrong, and there may be any number of them.
            if !array.shape().contains(&0) {
                (0..array.len()).try_for_each(|row| array.get(row).map(drop))?;
            }
            Ok(format!("{name}: {} {:?}", array.dtype(), array.shape()))
        };
        file.names().map(describe).collect()
    }

    forward!(len, name, data_warnings => |this| this.0);
}

//! Columns of text in a manifest, named at run time.

use std::path::{Path, PathBuf};

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Error, Result};

use super::cell::Syntax;
use super::row::Cells;
use super::{ManifestOptions, table};
use crate::arena::Arena;
use crate::url;

/// `N` texts for each row of a CSV or TSV file. They are kept in RAM.
pub struct TextTable<const N: usize> {
    path: PathBuf,
    rows: Arena,
}

impl<const N: usize> TextTable<N> {
    /// This takes no options, so what would be a manifest's warning is an error.
    pub fn open(path: &Path, columns: [&str; N]) -> Result<Self> {
        let mut rows = Arena::default();
        let read = table::read_rows(path, ManifestOptions::new(), &columns, |cells, _| {
            cells.texts(columns)?;
            rows.push(cells.packed);
            Ok(())
        })?;
        if let Some(doubt) = read.warning {
            return Err(Error::file(path, doubt));
        }
        rows.shrink_to_fit();
        Ok(Self { path: url::shown(path), rows })
    }
}

impl<const N: usize> Dataset for TextTable<N> {
    type Item = [String; N];

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn get(&self, index: usize) -> Result<[String; N], BoxError> {
        check_index(index, self.len())?;
        Ok(Cells { packed: self.rows.get(index), syntax: Syntax::Text }.texts([""; N])?.map(String::from))
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(format!("{}, row {}", self.path.display(), index + 1))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.rows.fingerprint())
    }
}

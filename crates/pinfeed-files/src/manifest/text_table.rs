//! Columns of text in a manifest, named at run time.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use pinfeed_core::internal::check_index;
use pinfeed_core::{BoxError, Dataset, Error, Result};

use super::cell::Syntax;
use super::row::Cells;
use super::{ManifestOptions, table};
use crate::arena::Arena;
use crate::url;

/// Some texts for each row of a manifest. They are kept in RAM.
pub struct TextTable {
    path: PathBuf,
    rows: Arena,
    columns: usize,
    syntax: Syntax,
}

impl TextTable {
    /// What would be a manifest's warning is an error, which names the option that settles it.
    pub fn open(path: &Path, columns: &[&str], options: ManifestOptions) -> Result<Self> {
        let (mut rows, mut syntax) = (Arena::default(), Syntax::Text(None));
        let options = ManifestOptions { has_documents: true, ..options };
        let read = table::read_rows(path, options, columns, |cells, _| {
            cells.texts(columns.iter().copied()).try_for_each(|text| text.map(drop))?;
            rows.push(cells.packed);
            syntax = cells.syntax;
            Ok(())
        })?;
        if let Some(doubt) = read.warnings.into_iter().next() {
            return Err(Error::file(path, doubt));
        }
        rows.shrink_to_fit();
        Ok(Self { path: url::shown(path), rows, columns: columns.len(), syntax })
    }
}

impl Dataset for TextTable {
    type Item = Vec<String>;

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn get(&self, index: usize) -> Result<Vec<String>, BoxError> {
        check_index(index, self.len())?;
        let texts =
            Cells { packed: self.rows.get(index), syntax: self.syntax }.texts(repeat_n("", self.columns));
        texts.map(|text| Ok(text?.into())).collect()
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(format!("{}, row {}", self.path.display(), index + 1))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.rows.fingerprint())
    }
}

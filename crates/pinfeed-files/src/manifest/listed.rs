//! The loose files that a manifest lists.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use pinfeed_core::{Error, Result};
use serde::de::DeserializeOwned;

use super::error::RowError;
use super::header::same_name;
use super::labels::{LabelColumn, Labelling};
use super::row::Cells;
use super::{CheckedRows, Manifest, ManifestOptions, table};
use crate::arena::{Arena, reserve_gently};
use crate::storage::explain;
use crate::{Bytes, FileList, Stamp, url};

/// The files in one column of a manifest, relative to its folder. None is looked at until it is read.
pub struct ListedFiles {
    manifest: PathBuf,
    files: FileList,
    lines: Lines,
}

impl ListedFiles {
    /// The files, each file's label, and the class names if the labels are text.
    pub fn with_labels(
        manifest: &Path,
        path_column: &str,
        label_column: &str,
        labelling: &Labelling,
        options: ManifestOptions,
    ) -> Result<(Self, Vec<i64>, Vec<String>)> {
        if path_column == label_column {
            return Err(Error::argument(format!(
                "the column {path_column:?} cannot hold both paths and labels"
            )));
        }
        let mut column = LabelColumn::new(labelling);
        let files = Self::gather(manifest, &[path_column, label_column], 0, options, |cells, line| {
            let label =
                cells.required(1, label_column)?.text().map_err(|error| error.in_column(label_column))?;
            column.push(&label, line);
            Ok(())
        })?;
        let (labels, classes) = column.finish().map_err(|cause| Error::file(manifest, cause))?;
        Ok((files, labels, classes))
    }

    /// The files, and each file's row.
    pub fn with_rows<Row: DeserializeOwned>(
        manifest: &Path,
        path_column: &str,
        options: ManifestOptions,
    ) -> Result<(Self, Manifest<Row>)> {
        let mut rows = CheckedRows::new()?;
        let mut wanted = rows.fields.to_vec();
        let position = wanted.iter().position(|field| same_name(field, path_column)).unwrap_or_else(|| {
            wanted.push(path_column);
            wanted.len() - 1
        });
        let files = Self::gather(manifest, &wanted, position, options, |cells, _| rows.push(cells))?;
        Ok((files, rows.into_manifest(manifest)))
    }

    fn gather(
        manifest: &Path,
        wanted: &[&str],
        path_position: usize,
        options: ManifestOptions,
        mut take_rest: impl FnMut(Cells<'_>, u64) -> Result<(), RowError>,
    ) -> Result<Self> {
        let (folder, column) = (&url::parent(manifest), wanted[path_position]);
        let (mut paths, mut lines) = (Arena::default(), Lines::default());
        table::read_rows(manifest, options, wanted, |cells, line| {
            let path =
                cells.required(path_position, column)?.text().map_err(|error| error.in_column(column))?;
            lines.push(paths.len(), line);
            paths.push(with_slashes(path, folder).as_bytes());
            take_rest(cells, line)
        })?;
        Ok(Self {
            manifest: url::shown(manifest),
            files: FileList::new(folder, paths, options.storage)?,
            lines,
        })
    }

    /// The files alone.
    pub fn files(&self) -> &FileList {
        &self.files
    }

    /// The file's bytes and stamp. An error also names the line that lists it. Panics past the end.
    pub fn read(&self, index: usize) -> Result<(Bytes, Stamp)> {
        let with_line = |error: &Error| {
            let (line, manifest) = (self.lines.of(index), self.manifest.display());
            let cause = format!("{}; it is listed on line {line} of {manifest}", error.reason());
            Error::file(error.path().unwrap_or(&self.manifest), cause)
        };
        self.files.read(index).map_err(|error| explain(error, with_line))
    }
}

impl fmt::Debug for ListedFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} files listed in {:?}", self.files.len(), self.manifest)
    }
}

/// A manifest that was written on Windows has backslashes, but a name on Linux may hold one too.
fn with_slashes<'a>(path: Cow<'a, str>, folder: &Path) -> Cow<'a, str> {
    if path.contains('\\') && !folder.join(&*path).exists() { path.replace('\\', "/").into() } else { path }
}

/// The line of each row, as runs of evenly spaced rows. Most manifests are a single run.
#[derive(Default)]
struct Lines(Vec<Run>);

struct Run {
    first_row: usize,
    first_line: u64,
    step: u64,
}

impl Run {
    fn line_of(&self, row: usize) -> u64 {
        self.first_line + (row - self.first_row) as u64 * self.step
    }
}

impl Lines {
    fn push(&mut self, row: usize, line: u64) {
        match self.0.last_mut() {
            Some(run) if row == run.first_row + 1 => run.step = line - run.first_line,
            Some(run) if line == run.line_of(row) => {}
            _ => {
                reserve_gently(&mut self.0, 1);
                self.0.push(Run { first_row: row, first_line: line, step: 1 });
            }
        }
    }

    fn of(&self, row: usize) -> u64 {
        self.0[self.0.partition_point(|run| run.first_row <= row) - 1].line_of(row)
    }
}

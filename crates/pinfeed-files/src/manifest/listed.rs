//! The loose files that a manifest lists.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use pinfeed_core::{Error, Result};
use serde::de::DeserializeOwned;

use super::columns::Columns;
use super::error::RowError;
use super::labels::{LabelColumn, Labelling, doubt_of_labels};
use super::row::Cells;
use super::{CheckedRows, Manifest, ManifestOptions, named, table};
use crate::arena::{Arena, reserve_gently};
use crate::column_names::same_name;
use crate::storage::explain;
use crate::{Bytes, FileList, Stamp, url};

/// The files in one column of a manifest, relative to its folder. None is looked at until it is read.
pub struct ListedFiles {
    manifest: PathBuf,
    files: FileList,
    lines: Lines,
    /// Whether every path lacks a folder or an extension, and no option gave one.
    are_bare: bool,
    warnings: Vec<String>,
}

/// A manifest's column of files, and how a cell becomes a path.
#[derive(Clone, Debug, Default)]
pub struct PathColumn {
    /// The column's.
    pub name: String,
    /// Where the paths start, itself from the manifest's folder.
    pub folder: Option<PathBuf>,
    /// What is put after each cell.
    pub suffix: String,
}

impl PathColumn {
    /// The column whose cells are paths from the manifest's folder.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The files, each file's label, and the class names if the labels are text.
    pub fn with_labels(
        &self,
        manifest: &Path,
        label_column: &str,
        labelling: &Labelling,
        options: ManifestOptions,
    ) -> Result<(ListedFiles, Vec<i64>, Vec<String>)> {
        if self.name == label_column {
            return Err(Error::argument(format!(
                "the column {label_column:?} cannot hold both paths and labels"
            )));
        }
        let mut column = LabelColumn::new(labelling);
        let (mut files, _) =
            self.gather(manifest, &[&self.name, label_column], 0, options, |cells, line| {
                let label =
                    cells.required(1, label_column)?.text().map_err(|error| error.in_column(label_column))?;
                column.push(&label, line);
                Ok(())
            })?;
        let (labels, classes) = column.finish().map_err(|cause| Error::file(manifest, cause))?;
        if labelling.classes.is_empty() {
            files.warnings.extend(named(manifest, doubt_of_labels(&labels, &classes)));
        }
        Ok((files, labels, classes))
    }

    /// The files, and each file's row. The rows have all the warnings.
    pub fn with_rows<Row: DeserializeOwned>(
        &self,
        manifest: &Path,
        options: ManifestOptions,
    ) -> Result<(ListedFiles, Manifest<Row>)> {
        let mut rows = CheckedRows::new()?;
        let position = rows.fields.iter().position(|field| same_name(field, &self.name));
        // Where it is no field it comes first, as in a file with no header.
        let before = if position.is_none() { &[&*self.name][..] } else { &[] };
        let (wanted, position) = ([before, rows.fields].concat(), position.unwrap_or(0));
        let take_rest = |cells: Cells<'_>, _| rows.push(cells.skip(before.len()));
        let (files, mut columns) = self.gather(manifest, &wanted, position, options, take_rest)?;
        columns.is_found.drain(..before.len().min(columns.is_found.len()));
        Ok((files, rows.into_manifest(manifest, columns, options)?))
    }

    fn gather(
        &self,
        manifest: &Path,
        wanted: &[&str],
        position: usize,
        options: ManifestOptions,
        mut take_rest: impl FnMut(Cells<'_>, u64) -> Result<(), RowError>,
    ) -> Result<(ListedFiles, Columns)> {
        let (own_folder, column) = (url::parent(manifest), wanted[position]);
        let folder =
            &self.folder.as_ref().map_or(own_folder.clone(), |folder| url::join(&own_folder, folder));
        let (mut paths, mut lines) = (Arena::default(), Lines::default());
        let mut are_bare = self.folder.is_none() && self.suffix.is_empty();
        let columns = table::read_rows(manifest, options, wanted, |cells, line| {
            let mut path =
                cells.required(position, column)?.text().map_err(|error| error.in_column(column))?;
            if !self.suffix.is_empty() {
                path.to_mut().push_str(&self.suffix);
            }
            are_bare &= !path.contains(['/', '\\']) || !path.contains('.');
            lines.push(paths.len(), line);
            paths.push(with_slashes(path, folder).as_bytes());
            take_rest(cells, line)
        })?;
        let (files, warnings) =
            (FileList::new(folder, paths, options.storage)?, named(manifest, columns.warnings.clone()));
        Ok((ListedFiles { manifest: url::shown(manifest), files, lines, are_bare, warnings }, columns))
    }
}

impl ListedFiles {
    /// For [`Dataset::data_warnings`](pinfeed_core::Dataset::data_warnings).
    pub fn data_warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    /// The files alone.
    pub fn files(&self) -> &FileList {
        &self.files
    }

    /// The file's bytes and stamp. An error also names the line that lists it. Panics past the end.
    pub fn read(&self, index: usize) -> Result<(Bytes, Stamp)> {
        let with_line = |error: &Error| {
            let (line, manifest) = (self.lines.of(index), self.manifest.display());
            let advice = if self.are_bare {
                "; if that has only names or ids, give a `folder` or a `suffix`"
            } else {
                ""
            };
            let cause = format!("{}; it is listed on line {line} of {manifest}{advice}", error.reason());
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

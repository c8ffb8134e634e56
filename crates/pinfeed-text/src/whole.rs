//! Files that are each one document.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::{BoxError, Part, PartReader, Positions, StreamSource};
use pinfeed_files::{StreamFile, url};
use xxhash_rust::xxh3::Xxh3;

use crate::lines::{MAX_DOCUMENT_BYTES, too_large, utf8};
use crate::source::decoded;

pub struct WholeFiles(pub Arc<[PathBuf]>);

/// The inner error is the text's own.
fn read(path: &Path) -> Result<Result<String, BoxError>, BoxError> {
    let ((file, _), mut bytes) = (StreamFile::open(path)?, Vec::new());
    let read =
        decoded(&file).and_then(|text| text.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes));
    let len = read.map_err(|cause| file.blob.error(cause))?;
    Ok(if len > MAX_DOCUMENT_BYTES { Err(too_large()) } else { utf8(&bytes).map(Into::into) })
}

impl StreamSource for WholeFiles {
    type Item = String;

    fn parts(&self) -> Vec<Part> {
        vec![Part::seekable(self.0.len() as u64)]
    }

    fn open(&self, _: usize, positions: Positions) -> Result<PartReader<String>, BoxError> {
        let paths = self.0.clone();
        Ok(Box::new(positions.range().map(move |at| Ok((at, read(&paths[at as usize])?)))))
    }

    fn name(&self, _: usize, position: u64) -> Option<String> {
        Some(url::shown(&self.0[position as usize]).display().to_string())
    }

    /// Of the names alone, as there may be millions.
    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        for path in self.0.iter().map(|path| url::shown(path)) {
            hasher.update(Path::file_name(&path).unwrap_or_default().as_encoded_bytes());
            hasher.update(b"/");
        }
        Some(hasher.digest())
    }
}

//! Files that are each one document.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::{BoxError, Dataset};
use pinfeed_files::{StreamFile, url};
use xxhash_rust::xxh3::Xxh3;

use crate::lines::{MAX_DOCUMENT_BYTES, too_large, utf8};
use crate::source::decoded;

pub struct WholeFiles(pub Arc<[PathBuf]>);

impl Dataset for WholeFiles {
    type Item = String;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Result<String, BoxError> {
        let (file, mut bytes) = (StreamFile::open(&self.0[index])?.0, Vec::new());
        if decoded(&file)?.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_DOCUMENT_BYTES {
            return Err(too_large());
        }
        Ok(utf8(&bytes)?.into())
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(url::shown(&self.0[index]).display().to_string())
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

//! Pictures that a manifest lists, each with a whole row.

use std::fmt;
use std::sync::Arc;

use pinfeed_core::internal::forward;
use pinfeed_core::{BoxError, Dataset, Result};
use pinfeed_files::{ListedFiles, Manifest};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::listed::{listed_picture, will_need};
use crate::Image;

/// Pictures, each with its row of a manifest: for a model with several heads, or lists of labels.
///
/// The paths are in the column `path`; for another, see [`ImageManifestOptions::open_rows`](crate::ImageManifestOptions::open_rows).
/// `Row`'s fields find their columns as those of a [`Manifest`] do.
///
/// ```no_run
/// # use pinfeed_vision::ImageRows;
/// #[derive(serde::Deserialize)]
/// struct Labels {
///     species: i64,
///     age: f32,
///     tags: Vec<i64>,
/// }
///
/// let train = ImageRows::<Labels>::open("birds/train.csv")?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct ImageRows<Row> {
    pub(super) listed: Arc<ListedFiles>,
    pub(super) rows: Manifest<Row>,
}

impl<Row> ImageRows<Row> {
    /// The rows alone, to look at labels without reading a picture.
    pub fn rows(&self) -> &Manifest<Row> {
        &self.rows
    }
}

impl<Row: DeserializeOwned + Send + 'static> Dataset for ImageRows<Row> {
    type Item = (Image, Row);

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let row = self.rows.get(index)?;
        Ok((listed_picture(&self.listed, index)?, row))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(combine(self.listed.files().fingerprint(), self.rows.fingerprint()?))
    }

    fn will_need(&self, indices: &[usize]) {
        will_need(self.listed.files(), indices);
    }

    forward!(len, name => |this| this.listed.files());
    forward!(data_warnings => |this| this.rows);
}

impl<Row> Clone for ImageRows<Row> {
    fn clone(&self) -> Self {
        Self { listed: self.listed.clone(), rows: self.rows.clone() }
    }
}

impl<Row> fmt::Debug for ImageRows<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ImageRows").field(&self.listed).finish()
    }
}

pub(super) fn combine(hash: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), hash)
}

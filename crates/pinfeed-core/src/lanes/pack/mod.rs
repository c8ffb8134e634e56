//! Packing documents into rows of one length.

mod best_fit;
mod concatenate;
mod document;
mod packing;

use std::sync::Arc;

use best_fit::BestFit;
use concatenate::Concatenate;
pub use document::Document;
pub use packing::Packing;
use packing::Way;

use super::recipe::{Lanes, marked};
use crate::PackedRow;

impl Lanes<Document> {
    /// Packs the documents into rows. A lane's last row is filled up with padding, so no token is lost.
    ///
    /// ```
    /// # use pinfeed_core::{Document, Host, LaneLoader, Lanes, Packing};
    /// let documents = Lanes::from_dataset(vec![Document::new(vec![7, 8, 9]), Document::new(vec![5, 6])]);
    /// let rows = documents.pack(Packing::concatenated(4));
    /// let batch = LaneLoader::builder(rows).lanes(1).batch_size(2).build(Host)?.iter().next().unwrap()?;
    /// assert_eq!(batch.tokens.as_slice(), [7, 8, 9, 5, 6, 0, 0, 0]);
    /// assert_eq!(batch.positions.as_slice(), [0, 1, 2, 0, 0, 0, 1, 2]);
    /// assert_eq!(batch.cu_seqlens.as_slice(), [0, 3, 4, 5, 8]);
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn pack(self, packing: Packing) -> Lanes<PackedRow> {
        let documents = marked(self, "packing", packing.hash()).refusing(packing.check().err());
        let rows = match packing.way {
            Way::Concatenated => documents
                .then(move |open, place, marks, lane| Concatenate::open(packing, open, place, marks, lane)),
            Way::BestFit => documents
                .try_filter_map(move |document, _| packing.fitted(document))
                .then(move |open, place, marks, lane| BestFit::open(packing, open, place, marks, lane)),
        };
        Lanes { padding: Some(Arc::new(move || packing.empty_row())), ..rows }
    }
}

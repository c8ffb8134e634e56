//! The choices in packing.

use pinfeed_batch::internal::empty_row;

use super::document::Document;
use crate::order::hash_values;
use crate::{BoxError, PackedRow};

const MAX_ROW_LEN: usize = 1 << 24;

/// How [`Lanes::pack`](crate::Lanes::pack) makes rows.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Packing {
    pub(super) way: Way,
    pub(super) len: usize,
    padding: i64,
    truncates: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Way {
    Concatenated,
    BestFit,
}

impl Packing {
    /// For pre-training: documents follow each other, and one that does not fit goes on in the lane's next row.
    pub fn concatenated(len: usize) -> Self {
        Self { way: Way::Concatenated, len, padding: 0, truncates: false }
    }

    /// For fine-tuning: rows hold whole documents, chosen so that little room is left. One that is longer than a
    /// row is a bad sample.
    pub fn best_fit(len: usize) -> Self {
        Self { way: Way::BestFit, ..Self::concatenated(len) }
    }

    /// The token that fills what is left of a row. The default is 0.
    pub fn padding(self, token: i64) -> Self {
        Self { padding: token, ..self }
    }

    /// Whether best fit cuts the end off a document that is longer than a row. By default it does not.
    pub fn truncate(self, truncate: bool) -> Self {
        Self { truncates: truncate, ..self }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match self.len {
            1..=MAX_ROW_LEN => Ok(()),
            len => Err(format!("a packed row has {len} tokens, and must have from 1 to {MAX_ROW_LEN}")),
        }
    }

    pub(super) fn hash(&self) -> u64 {
        hash_values([self.way as u64, self.len as u64, self.truncates.into()])
    }

    pub(super) fn empty_row(&self) -> PackedRow {
        empty_row(self.len, self.padding)
    }

    /// `document` as it goes whole into a row, unless it is empty.
    pub(super) fn fitted(&self, mut document: Document) -> Result<Option<Document>, BoxError> {
        let (len, row) = (document.len(), self.len);
        if len > row && !self.truncates {
            return Err(
                format!("it has {len} tokens, and a row {row}; use longer rows, or `truncate`").into()
            );
        }
        document.tokens.truncate(row);
        // Hundreds are held in each lane.
        document.tokens.shrink_to_fit();
        Ok((len > 0).then_some(document))
    }
}

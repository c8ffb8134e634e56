//! Rows of documents end to end.

use pinfeed_batch::internal::add_to_row;

use super::document::Document;
use super::packing::Packing;
use crate::lanes::lane::{Lane, Origin};
use crate::lanes::stage::{Item, Marks, Open, Place, Stage, Upstream};
use crate::{PackedRow, Result};

pub(super) struct Concatenate {
    packing: Packing,
    before: Upstream<Document>,
    /// The one that the last row ended inside.
    held: Option<Item<Document>>,
}

impl Concatenate {
    pub fn open(
        packing: Packing,
        open: &Open<Document>,
        place: &Place,
        marks: &mut Marks<'_>,
        lane: &mut Lane<'_>,
    ) -> Result<Self> {
        let mut before = Upstream::open(open, place, marks, lane)?;
        let held = if before.given > 0 { before.begin().next(lane)? } else { None };
        Ok(Self { packing, before, held })
    }
}

impl Stage<PackedRow> for Concatenate {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<PackedRow>>> {
        let (mut row, mut room, mut first) = (self.packing.empty_row(), self.packing.len, None);
        while room > 0 {
            if self.held.is_none() {
                self.held = self.before.begin().next(lane)?;
            }
            let Some(Item { value: document, origin }) = &self.held else { break };
            let given = self.before.given as usize;
            let rest = document.tokens.get(given..).unwrap_or_default();
            let (tokens, is_all) = (&rest[..rest.len().min(room)], rest.len() <= room);
            if !tokens.is_empty() {
                add_to_row(&mut row, tokens, document.prompt.saturating_sub(given));
                first.get_or_insert_with(|| Origin { rng: origin.rng.branch(given as u64), ..*origin });
            }
            room -= tokens.len();
            self.before.give(tokens.len(), is_all);
            self.held.take_if(|_| is_all);
        }
        Ok(first.map(|origin| Item { value: row, origin }))
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        self.before.mark(marks);
    }
}

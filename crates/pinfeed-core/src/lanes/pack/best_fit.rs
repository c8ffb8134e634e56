//! Rows of whole documents: the oldest that waits, and then again and again the longest that still fits.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use pinfeed_batch::internal::add_to_row;

use super::document::Document;
use super::packing::Packing;
use crate::lanes::lane::Lane;
use crate::lanes::stage::{Item, Marks, Open, Place, Stage};
use crate::{PackedRow, Result};

/// A lane chooses among documents for this many rows, and from no more than `MAX_SPAN` in a run.
const ROWS_AHEAD: usize = 256;
const MAX_SPAN: usize = 2048;

pub(super) struct BestFit {
    packing: Packing,
    before: Box<dyn Stage<Document>>,
    /// The documents from the oldest that waits on, which has the number `first`. `None` for one that is packed.
    span: VecDeque<Option<Waiting>>,
    first: usize,
    /// The lengths and numbers of those that wait, and the sum of the lengths.
    by_len: BTreeSet<(usize, Reverse<usize>)>,
    tokens: usize,
    /// Whether it has met the end. A resume must meet that again too, with whatever was skipped on the way.
    is_drained: bool,
}

struct Waiting {
    item: Item<Document>,
    marks_before: Vec<u64>,
}

impl BestFit {
    pub fn open(
        packing: Packing,
        open: &Open<Document>,
        place: &Place,
        marks: &mut Marks<'_>,
        lane: &mut Lane<'_>,
    ) -> Result<Self> {
        let (len, is_drained) = ((marks.take() as usize).min(MAX_SPAN), marks.take() > 0);
        let waits = Vec::from_iter((0..len.div_ceil(64)).map(|_| marks.take()));
        let (before, span, by_len) = (open(place, marks, lane)?, VecDeque::new(), BTreeSet::new());
        let mut packer = Self { packing, before, span, first: 0, by_len, tokens: 0, is_drained };
        for number in 0..len {
            if packer.pull(lane)? && waits[number / 64] >> (number % 64) & 1 == 0 {
                packer.take(number);
            }
        }
        if is_drained {
            packer.pull(lane)?;
        }
        Ok(packer)
    }

    /// Says whether there was a document.
    fn pull(&mut self, lane: &mut Lane<'_>) -> Result<bool> {
        let mut marks_before = Vec::new();
        self.before.mark(&mut marks_before);
        let Some(item) = self.before.next(lane)? else {
            self.is_drained = true;
            return Ok(false);
        };
        self.by_len.insert((item.value.len(), Reverse(self.first + self.span.len())));
        self.tokens += item.value.len();
        self.span.push_back(Some(Waiting { item, marks_before }));
        Ok(true)
    }

    fn take(&mut self, number: usize) -> Option<Item<Document>> {
        let Waiting { item, .. } = self.span.get_mut(number - self.first)?.take()?;
        self.by_len.remove(&(item.value.len(), Reverse(number)));
        self.tokens -= item.value.len();
        while let Some(None) = self.span.front() {
            self.span.pop_front();
            self.first += 1;
        }
        Some(item)
    }
}

impl Stage<PackedRow> for BestFit {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<PackedRow>>> {
        while self.tokens < ROWS_AHEAD * self.packing.len && self.span.len() < MAX_SPAN && self.pull(lane)? {}
        let Some(Item { value: oldest, origin }) = self.take(self.first) else { return Ok(None) };
        let (mut row, mut room, mut next) = (self.packing.empty_row(), self.packing.len, Some(oldest));
        while let Some(document) = next {
            add_to_row(&mut row, &document.tokens, document.prompt);
            room -= document.len();
            let longest = self.by_len.range(..=(room, Reverse(0))).next_back().copied();
            next = longest.and_then(|(_, Reverse(number))| self.take(number)).map(|item| item.value);
        }
        Ok(Some(Item { value: row, origin }))
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        marks.extend([self.span.len() as u64, self.is_drained.into()]);
        let start = marks.len();
        marks.resize(start + self.span.len().div_ceil(64), 0);
        for (place, waiting) in self.span.iter().enumerate() {
            marks[start + place / 64] |= u64::from(waiting.is_some()) << (place % 64);
        }
        match self.span.front() {
            Some(Some(oldest)) => marks.extend(&oldest.marks_before),
            _ => self.before.mark(marks),
        }
    }
}

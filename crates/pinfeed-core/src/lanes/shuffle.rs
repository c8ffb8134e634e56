//! Shuffling a lane a window at a time, so that one position says what its buffer holds.

use super::lane::Lane;
use super::recipe::{Lanes, marked};
use super::stage::{Item, Place, Stage, Upstream};
use crate::{Result, Rng};

impl<T: Send + 'static> Lanes<T> {
    /// Gives each epoch a new order: lanes read their shares in pieces, in a random order, through a buffer.
    ///
    /// `items` is what the buffers of all lanes hold together, on all ranks. A resume reads that many again, so
    /// shuffle before any costly step.
    #[doc(alias = "shuffle_buffer")]
    pub fn shuffle(self, items: usize) -> Self {
        let padding = self.padding.clone();
        let shuffled = marked(self, "shuffle", items as u64).then(move |open, place, marks, lane| {
            let (window, place) = (marks.take(), Place { is_shuffled: true, ..place.clone() });
            let mut shuffle = Shuffle {
                before: Upstream::open(open, &place, marks, lane)?,
                len: items.div_ceil(lane.setting.lanes as usize).max(1),
                rng: place.rng_of_windows(),
                window,
                held: Vec::new(),
            };
            if shuffle.before.given > 0 {
                shuffle.fill(lane)?;
                shuffle.held.truncate(shuffle.held.len().saturating_sub(shuffle.before.given as usize));
            }
            Ok(shuffle)
        });
        Self { padding, ..shuffled }
    }
}

struct Shuffle<T> {
    before: Upstream<T>,
    len: usize,
    rng: Rng,
    /// How many have been given out whole.
    window: u64,
    held: Vec<Item<T>>,
}

impl<T> Shuffle<T> {
    fn fill(&mut self, lane: &mut Lane<'_>) -> Result<()> {
        let before = self.before.begin();
        while self.held.len() < self.len
            && let Some(item) = before.next(lane)?
        {
            self.held.push(item);
        }
        self.rng.branch(self.window).shuffle(&mut self.held);
        Ok(())
    }
}

impl<T: Send> Stage<T> for Shuffle<T> {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>> {
        if self.held.is_empty() {
            self.fill(lane)?;
        }
        let item = self.held.pop();
        self.before.give(1, self.held.is_empty());
        self.window += u64::from(item.is_some() && self.held.is_empty());
        Ok(item)
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        marks.push(self.window);
        self.before.mark(marks);
    }
}

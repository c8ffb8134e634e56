//! The links of a lane's chain, and the marks from which they are opened again.

use std::sync::Arc;

use super::lane::{Lane, Origin};
use crate::rng::Purpose;
use crate::{Result, Rng};

pub(crate) struct Item<T> {
    pub value: T,
    pub origin: Origin,
}

pub(crate) trait Stage<T>: Send {
    /// After `None` it gives `None` again.
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>>;

    /// Adds where it is: its own numbers, and then those of the stages before it. A stage that holds items gives
    /// the marks from before it took them, and takes them again as it is opened.
    fn mark(&self, marks: &mut Vec<u64>);
}

/// Opens a lane's chain at its marks.
pub(crate) type Open<T> =
    Arc<dyn Fn(&Place, &mut Marks<'_>, &mut Lane<'_>) -> Result<Box<dyn Stage<T>>> + Send + Sync>;

/// Marks that are being read. Past their end all are 0, which for every stage is its start.
#[derive(Default)]
pub(crate) struct Marks<'a>(pub &'a [u64]);

impl Marks<'_> {
    pub fn take(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }
}

/// All that a stage's items may depend on.
#[derive(Clone)]
pub(crate) struct Place {
    pub lane: u64,
    /// The epoch, plus the laps of what is repeated.
    pub pass: u64,
    /// The lap of each repetition that it is inside, from the outermost.
    pub laps: Vec<u64>,
    /// The same in all lanes.
    pub rng: Rng,
    pub is_shuffled: bool,
    /// The numbers that its first source and its first ingredient have in the whole stream.
    pub first_source: usize,
    pub first_ingredient: usize,
}

impl Place {
    pub fn new(lane: u64, seed: u64, epoch: u64) -> Self {
        let (rng, laps) = (Rng::for_epoch(seed, epoch, Purpose::Lane), Vec::new());
        Self { lane, pass: epoch, laps, rng, is_shuffled: false, first_source: 0, first_ingredient: 0 }
    }

    pub fn in_lap(&self, lap: u64) -> Self {
        let (laps, rng) = ([&self.laps[..], &[lap]].concat(), self.rng.branch(0).branch(lap));
        Self { pass: self.pass.wrapping_add(lap), laps, rng, ..self.clone() }
    }

    pub fn rng_of_ingredient(&self, number: usize) -> Rng {
        self.rng.branch(1).branch(number as u64)
    }

    pub fn rng_of_records(&self) -> Rng {
        self.rng.branch(2)
    }

    pub fn rng_of_pieces(&self) -> Rng {
        self.rng.branch(3).branch(self.lane)
    }

    pub fn rng_of_windows(&self) -> Rng {
        self.rng.branch(4).branch(self.lane)
    }
}

/// The stage before one that hands out, bit by bit, what it has made of the items that it took last.
pub(super) struct Upstream<T> {
    pub stage: Box<dyn Stage<T>>,
    before: Vec<u64>,
    /// How much of that has been handed out. It is 0 once all has.
    pub given: u64,
}

impl<T> Upstream<T> {
    pub fn open(open: &Open<T>, place: &Place, marks: &mut Marks<'_>, lane: &mut Lane<'_>) -> Result<Self> {
        let given = marks.take();
        Ok(Self { stage: open(place, marks, lane)?, before: Vec::new(), given })
    }

    /// The stage, to take the next items from.
    pub fn begin(&mut self) -> &mut dyn Stage<T> {
        self.before.clear();
        self.stage.mark(&mut self.before);
        &mut *self.stage
    }

    pub fn give(&mut self, amount: usize, is_all: bool) {
        self.given = if is_all { 0 } else { self.given + amount as u64 };
    }

    pub fn mark(&self, marks: &mut Vec<u64>) {
        marks.push(self.given);
        if self.given > 0 { marks.extend(&self.before) } else { self.stage.mark(marks) }
    }
}

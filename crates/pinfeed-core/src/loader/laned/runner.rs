//! One lane at work: opening its stages, and making its rows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::Bookmark;
use crate::lanes::{Books, Lane, Marks, Open, Origin, Place, Setting, Stage, Tally};
use crate::panic::catch;
use crate::pool::Worker;
use crate::{Context, Error, ErrorKind, Fault, Result};

/// A worker leaves a lane after about this long, as batches or other lanes may be waiting.
const TURN: Duration = Duration::from_millis(1);

/// What the loop learns of a lane once it has been given a row.
pub(super) struct News {
    pub lane: u64,
    pub bookmark: Arc<Bookmark>,
    pub tallies: Vec<Tally>,
    pub faults: Vec<Fault>,
}

/// A row, or with none the lane's end.
pub(super) type Made<T> = Result<(Option<(T, Origin)>, News)>;

pub(super) struct Runner<T> {
    place: Place,
    epoch: u64,
    start: Arc<Bookmark>,
    stage: Option<Box<dyn Stage<T>>>,
    books: Books,
}

impl<T> Runner<T> {
    pub fn new(lane: u64, seed: u64, epoch: u64, start: Arc<Bookmark>, ingredients: usize) -> Self {
        let (switches, tallies) = (start.switches.clone(), vec![Tally::default(); ingredients]);
        let books = Books { switches, tallies, ..Books::default() };
        Self { place: Place::new(lane, seed, epoch), epoch, start, stage: None, books }
    }

    /// Makes one row at least and `most` at most. An error or the end comes last.
    pub fn take_turn(
        &mut self,
        open: &Open<T>,
        setting: &Setting,
        most: usize,
        worker: &mut Worker,
    ) -> Vec<Made<T>> {
        let (mut made, began) = (Vec::new(), Instant::now());
        worker.stopwatch.lane(&mut worker.context, |context| {
            loop {
                let panicked =
                    |panic| Err(Error::new(ErrorKind::Panic, format!("a stream's source {panic}")));
                made.push(catch(|| self.make(open, setting, context)).unwrap_or_else(panicked));
                if made.last().is_some_and(is_last) || made.len() >= most || began.elapsed() >= TURN {
                    return std::mem::take(&mut self.books.read_time);
                }
            }
        });
        made
    }

    fn make(&mut self, open: &Open<T>, setting: &Setting, context: &mut Context) -> Made<T> {
        let mut lane =
            Lane { setting, epoch: self.epoch, context, books: &mut self.books, is_replaying: true };
        let stage = match &mut self.stage {
            Some(stage) => stage,
            None => self.stage.insert(open(&self.place, &mut Marks(&self.start.marks), &mut lane)?),
        };
        lane.is_replaying = false;
        let (row, mut marks) = (stage.next(&mut lane)?, Vec::with_capacity(16));
        stage.mark(&mut marks);
        let Books { faults, switches, tallies, .. } = &mut self.books;
        let bookmark = Arc::new(Bookmark { not_before: 0, marks, switches: switches.clone() });
        let news = News {
            lane: self.place.lane,
            bookmark,
            tallies: tallies.clone(),
            faults: std::mem::take(faults),
        };
        Ok((row.map(|item| (item.value, item.origin)), news))
    }
}

pub(super) fn is_last<T>(made: &Made<T>) -> bool {
    !matches!(made, Ok((Some(_), _)))
}

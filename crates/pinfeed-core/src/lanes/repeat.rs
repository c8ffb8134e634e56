//! Going through a stream again and again.

use super::lane::Lane;
use super::recipe::{Lanes, marked};
use super::stage::{Item, Marks, Open, Place, Stage};
use crate::{Error, Result};

impl<T: Send + 'static> Lanes<T> {
    /// Repeats the stream without end. A lane that has been through its share goes on with the next lane's.
    pub fn repeat(mut self) -> Self {
        self.outline.is_endless = true;
        let padding = self.padding.clone();
        Self {
            padding,
            ..marked(self, "steps", 2).then(|open, place, marks, lane| Laps::open(open, place, marks, lane))
        }
    }
}

/// A stage that can be started again. As a stage itself, it always is.
pub(super) struct Laps<T> {
    open: Open<T>,
    place: Place,
    stage: Box<dyn Stage<T>>,
    pub lap: u64,
    /// Those begun since the last item.
    idle_laps: u64,
}

impl<T> Laps<T> {
    pub fn open(open: &Open<T>, place: &Place, marks: &mut Marks<'_>, lane: &mut Lane<'_>) -> Result<Self> {
        let lap = marks.take();
        let stage = open(&place.in_lap(lap), marks, lane)?;
        Ok(Self { open: open.clone(), place: place.clone(), stage, lap, idle_laps: 0 })
    }

    pub fn next_in_lap(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>> {
        let Some(mut item) = self.stage.next(lane)? else { return Ok(None) };
        item.origin.passes += self.lap as f64;
        self.idle_laps = 0;
        Ok(Some(item))
    }

    pub fn start_again(&mut self, lane: &mut Lane<'_>) -> Result<()> {
        // By then the lane has tried every share, and a filter that draws lots has had a fair chance.
        if self.idle_laps > lane.setting.lanes.max(64) {
            return Err(Error::argument("a stream that is to be repeated has no items"));
        }
        (self.lap, self.idle_laps) = (self.lap.wrapping_add(1), self.idle_laps + 1);
        self.stage = (self.open)(&self.place.in_lap(self.lap), &mut Marks::default(), lane)?;
        Ok(())
    }
}

impl<T> Stage<T> for Laps<T> {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>> {
        loop {
            match self.next_in_lap(lane)? {
                None => self.start_again(lane)?,
                item => return Ok(item),
            }
        }
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        marks.push(self.lap);
        self.stage.mark(marks);
    }
}

//! Handing dealt steps to the loop, and padding where other ranks still have rows.

use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use pinfeed_batch::internal::keep_or;

use super::dealer::{Dealing, END};
use super::runner::News;
use crate::engine::{Engine, Supply};
use crate::make::Pending;
use crate::{BoxError, Error, ErrorKind, Result};

/// Gives the least of all ranks' numbers.
pub(super) type Agree = Box<dyn FnMut(i64) -> Result<i64, BoxError> + Send>;

/// How a rank knows which step comes next.
pub(super) enum Pace {
    /// The next that has rows for it.
    Own,
    /// Every step, as no rank knows what the others have.
    Every,
    /// The next that has rows for any rank.
    Agreed(Agree),
}

pub(super) struct LaneSteps {
    pub dealer: Arc<dyn Dealing>,
    pub engine: Arc<Engine>,
    pub pace: Pace,
    pub full_step: u64,
    /// Where the next step starts, at the earliest.
    pub epoch: u64,
    pub row: u64,
    /// Of the step or the end that was taken last.
    pub news: Vec<News>,
}

impl LaneSteps {
    /// This rank's next rows are in the step at `own`.
    fn step(&mut self, own: u64) -> Result<Option<Vec<Pending>>> {
        let next = match &mut self.pace {
            Pace::Own => own,
            Pace::Every => self.row,
            Pace::Agreed(agree) => {
                agree(own as i64).map_err(|cause| keep_or(ErrorKind::Device, cause))? as u64
            }
        };
        if !(self.row..=own).contains(&next)
            || next != END && !(next - self.row).is_multiple_of(self.full_step)
        {
            return Err(Error::argument(format!(
                "`agree_on_end` was given {own} and returned {}, which is not the least of all ranks' numbers, \
                 or the ranks are not at the same step",
                next as i64
            )));
        }
        self.row = next.saturating_add(self.full_step);
        let Some(dealt) = (next == own).then(|| self.dealer.pop()).flatten() else {
            if own == END && matches!(self.pace, Pace::Every) {
                let text = "this rank's lanes have run out before its `steps`, so its batches are padding";
                self.engine.meter.warnings.add("padding", text.into());
            }
            return self.dealer.pad(self.epoch, next).map(Some);
        };
        self.news = dealt.news;
        self.engine.check_faults(self.news.iter().flat_map(|news| &news.faults))?;
        Ok((next != END).then_some(dealt.batches))
    }
}

impl Supply for LaneSteps {
    fn fill(&mut self, depth: usize) {
        self.dealer.clone().fill(depth);
    }

    fn take(&mut self, deadline: Option<Instant>) -> Poll<Option<Result<Vec<Pending>>>> {
        self.engine.work_here();
        let Some(own) = self.dealer.peek(deadline) else { return Poll::Pending };
        Poll::Ready(own.and_then(|own| self.step(own)).transpose())
    }
}

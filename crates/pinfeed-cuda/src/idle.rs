//! Measuring how long the compute stream stands idle for want of a batch.
//!
//! The loop's own wait does not tell: a host that runs ahead of the device waits in `next()` while the
//! device is busy. So two events go into the compute stream, one as the loop asks for a batch and one
//! behind the stream's wait for it. Nothing else is queued between them. The device reaches the first
//! when it has run out of work, and the second when it can go on.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::driver::{Context, Event, Result, Stream};

pub struct IdleMeter {
    /// The start of the wait for the batch that the loop has asked for.
    asked: Option<Event>,
    /// The waits whose end the device has yet to reach, oldest first.
    pending: VecDeque<[Event; 2]>,
    spare: Vec<Event>,
    total: Duration,
    context: Arc<Context>,
}

impl IdleMeter {
    pub fn new(context: &Arc<Context>) -> Self {
        let (asked, pending, spare, total) = Default::default();
        Self { asked, pending, spare, total, context: context.clone() }
    }

    /// Marks that the loop has asked for a batch.
    pub fn begin(&mut self, compute: Stream) -> Result<()> {
        // Left by a request that ended in no batch.
        self.spare.extend(self.asked.take());
        self.catch_up()?;
        self.asked = Some(self.mark(compute)?);
        Ok(())
    }

    /// Marks that `compute` has been told to wait for the batch.
    pub fn end(&mut self, compute: Stream) -> Result<()> {
        if let Some(asked) = self.asked.take() {
            let arrived = self.mark(compute)?;
            self.pending.push_back([asked, arrived]);
        }
        Ok(())
    }

    /// Adds up the waits that the device has come through, without waiting for the others.
    pub fn catch_up(&mut self) -> Result<()> {
        while let Some([asked, arrived]) = self.pending.front()
            && let Some(wait) = arrived.since(asked)?
        {
            self.total += wait;
            self.spare.extend(self.pending.pop_front().into_iter().flatten());
        }
        Ok(())
    }

    pub fn total(&self) -> Duration {
        self.total
    }

    fn mark(&mut self, compute: Stream) -> Result<Event> {
        let event = self.spare.pop().map_or_else(|| Event::new(&self.context), Ok)?;
        event.record(compute)?;
        Ok(event)
    }
}

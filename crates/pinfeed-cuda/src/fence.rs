//! Knowing when the device has finished with a slot, whatever fails on the way.

use std::sync::Arc;

use crate::driver::{Context, Event, Result, Stream};

/// An event that follows the latest work on a slot.
pub struct Fence {
    event: Event,
    /// Set while work may have been queued that the event does not follow.
    broken: bool,
}

impl Fence {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        Ok(Self { event: Event::new(context)?, broken: false })
    }

    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Whether the event could not be recorded. Such a slot must not be used again.
    pub fn is_broken(&self) -> bool {
        self.broken
    }

    /// Has `work` queue its calls on `stream`, and records the event behind them even if some failed.
    pub fn after(&mut self, stream: Stream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.broken = true;
        let queued = work();
        let recorded = self.event.record(stream);
        self.broken = recorded.is_err();
        queued.and(recorded)
    }

    /// Sleeps until the work has finished. If this fails, the fence is broken.
    pub fn wait(&mut self) -> Result<()> {
        let waited = if self.broken { self.event.context().synchronize() } else { self.event.synchronize() };
        self.broken = waited.is_err();
        waited
    }
}

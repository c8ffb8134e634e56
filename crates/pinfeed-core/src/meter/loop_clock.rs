//! Dividing the time of an iteration between the loop's own code and its waits for batches.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use pinfeed_batch::internal::Span;

use super::Meter;
use super::trace::{Event, Trace, Track};

pub(crate) struct LoopClock {
    meter: Arc<Meter>,
    returned: Instant,
    /// The batch that the loop is working on.
    batch: Option<u64>,
    /// In the polls that the coming step has taken so far.
    waited: Duration,
}

impl LoopClock {
    pub fn start(meter: Arc<Meter>) -> Self {
        Self { meter, returned: Instant::now(), batch: None, waited: Duration::ZERO }
    }

    pub fn time_poll<T>(&mut self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        let called = self.end_model_step();
        let _span = Span::Next.enter();
        let item = poll();
        self.returned = Instant::now();

        let time = self.returned - called;
        let mut steps = self.meter.steps.lock();
        steps.elapsed += time;
        steps.waited += time;
        self.waited += time;
        self.batch = steps.last_batch.take();
        if self.batch.is_some() {
            let waited = std::mem::take(&mut self.waited);
            match steps.first_wait {
                None => steps.first_wait = Some(waited),
                Some(_) => steps.later_waits.saturating_record(waited.as_nanos() as u64),
            }
        }
        drop(steps);
        self.trace("wait", called, self.returned);
        self.meter.trace.iter().for_each(Trace::flush);
        item
    }

    fn end_model_step(&mut self) -> Instant {
        let now = Instant::now();
        self.meter.steps.lock().elapsed += now - self.returned;
        if self.batch.is_some() {
            self.trace("model", self.returned, now);
        }
        now
    }

    fn trace(&self, name: &'static str, began: Instant, ended: Instant) {
        if let Some(trace) = &self.meter.trace {
            trace.add(Track::Loop, [Event { name, began, ended, batch: self.batch, samples: None }]);
        }
    }
}

impl Drop for LoopClock {
    fn drop(&mut self) {
        self.end_model_step();
    }
}

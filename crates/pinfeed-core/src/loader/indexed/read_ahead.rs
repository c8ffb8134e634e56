//! A thread that may wait for the disk: it tells the data set what comes next, and plans the next epoch.

use std::sync::Arc;

use crossbeam_channel::Sender;

use crate::Result;
use crate::engine::Engine;
use crate::make::Catalogue;
use crate::order::{Forecast, Step};
use crate::outlook::Outlook;
use crate::panic::catch;
use crate::pool::Pool;

/// How far beyond the ring the hints go: this many samples, within the bounds in steps.
const SAMPLES_AHEAD: usize = 1024;
const MIN_STEPS_AHEAD: usize = 2;
const MAX_STEPS_AHEAD: usize = 16;

/// The most samples in one call of `will_need`.
const MAX_HINT: usize = 1 << 16;

/// Requests beyond this many waiting ones are dropped, as they would come too late.
const BACKLOG: usize = 4;

pub(super) struct ReadAhead {
    requests: Sender<ReadAheadRequest>,
    /// Steps are sent in groups, so that the thread is not woken for every tiny batch.
    group: Vec<Step>,
    steps_ahead: usize,
    /// How many steps have been pushed.
    pushed: u64,
    outlook: Arc<Outlook>,
    /// Whether steps are pushed well before they start, and in the order in which they are delivered.
    is_planned: bool,
}

enum ReadAheadRequest {
    /// With the number of the first, if they are planned.
    Hint(Vec<Step>, Option<u64>),
    Prepare(Forecast),
}

impl ReadAhead {
    /// Without a `catalogue` there are no hints.
    pub fn start(
        mut catalogue: Option<Arc<dyn Catalogue>>,
        step_samples: usize,
        engine: &mut Engine,
    ) -> Result<Self> {
        let (requests, queue) = crossbeam_channel::bounded(BACKLOG + engine.depth());
        let (meter, pool, extensions) =
            (engine.meter.clone(), engine.pool().clone(), engine.extensions.clone());
        engine.threads.start("ahead", move || {
            // So that `will_need` can pass over what a cache holds.
            let _entered = extensions.enter();
            for request in queue.iter().take_while(|_| !pool.is_closed()) {
                match (request, &catalogue) {
                    (ReadAheadRequest::Prepare(forecast), _) => forecast.prepare(),
                    (ReadAheadRequest::Hint(..), None) => {}
                    (ReadAheadRequest::Hint(steps, first), Some(source)) => {
                        let announce = |place: u64| {
                            first.iter().for_each(|first| extensions.outlook.announce(first + place))
                        };
                        if let Err(panic) = catch(|| hint(&**source, &steps, announce, &pool)) {
                            meter
                                .warnings
                                .add("read ahead", format!("reading ahead has stopped: `will_need` {panic}"));
                            catalogue = None;
                        }
                    }
                }
            }
        })?;
        let steps_ahead = (SAMPLES_AHEAD / step_samples).clamp(MIN_STEPS_AHEAD, MAX_STEPS_AHEAD);
        let outlook = engine.extensions.outlook.clone();
        Ok(Self { requests, group: Vec::new(), steps_ahead, pushed: 0, outlook, is_planned: false })
    }

    /// For a supply that plans ahead, and calls [`keep_last`](Self::keep_last) as it goes.
    pub fn planned(self, is_by_blocks: bool) -> Self {
        self.outlook.set_by_blocks(is_by_blocks);
        Self { is_planned: true, ..self }
    }

    /// Of the steps that were pushed, only the last `count` are still needed.
    pub fn keep_last(&self, count: usize) {
        self.outlook.pass((self.pushed + 1).saturating_sub(count as u64));
    }

    pub fn steps_ahead(&self) -> usize {
        self.steps_ahead
    }

    pub fn push(&mut self, step: Step) {
        let ends_epoch = step.next.position == 0;
        self.group.push(step);
        self.pushed += 1;
        if ends_epoch || self.group.len() >= self.steps_ahead / 2 {
            let first = self.is_planned.then_some(self.pushed + 1 - self.group.len() as u64);
            let _ = self.requests.try_send(ReadAheadRequest::Hint(std::mem::take(&mut self.group), first));
        }
    }

    pub fn prepare(&self, forecast: Forecast) {
        let _ = self.requests.try_send(ReadAheadRequest::Prepare(forecast));
    }

    /// Gives up all steps so far.
    pub fn restart(&mut self) {
        self.keep_last(0);
        self.group.clear();
    }
}

fn hint(source: &dyn Catalogue, steps: &[Step], announce: impl Fn(u64), pool: &Pool) {
    for (place, step) in (0..).zip(steps) {
        announce(place);
        let mut indices = step.batches.iter().cloned().flatten().map(|position| step.plan.index(position));
        while !pool.is_closed() {
            let some: Vec<_> = indices.by_ref().take(MAX_HINT).collect();
            if some.is_empty() {
                break;
            }
            source.will_need(&some);
        }
    }
}

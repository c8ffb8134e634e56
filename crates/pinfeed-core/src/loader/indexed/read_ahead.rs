//! A thread that may wait for the disk: it tells the data set what comes next, and plans the next epoch.

use std::sync::Arc;

use crossbeam_channel::Sender;

use crate::Result;
use crate::engine::Engine;
use crate::make::Catalogue;
use crate::order::{Forecast, Step};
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
}

enum ReadAheadRequest {
    Hint(Vec<Step>),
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
                    (ReadAheadRequest::Hint(_), None) => {}
                    (ReadAheadRequest::Hint(steps), Some(source)) => {
                        if let Err(panic) = catch(|| hint(&**source, &steps, &pool)) {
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
        Ok(Self { requests, group: Vec::new(), steps_ahead })
    }

    pub fn steps_ahead(&self) -> usize {
        self.steps_ahead
    }

    pub fn push(&mut self, step: Step) {
        let ends_epoch = step.next.position == 0;
        self.group.push(step);
        if ends_epoch || self.group.len() >= self.steps_ahead / 2 {
            let _ = self.requests.try_send(ReadAheadRequest::Hint(std::mem::take(&mut self.group)));
        }
    }

    pub fn prepare(&self, forecast: Forecast) {
        let _ = self.requests.try_send(ReadAheadRequest::Prepare(forecast));
    }

    /// Forgets the steps not yet sent.
    pub fn restart(&mut self) {
        self.group.clear();
    }
}

fn hint(source: &dyn Catalogue, steps: &[Step], pool: &Pool) {
    let mut indices = steps
        .iter()
        .flat_map(|step| step.batches.iter().cloned().flatten().map(|position| step.plan.index(position)));
    while !pool.is_closed() {
        let some: Vec<_> = indices.by_ref().take(MAX_HINT).collect();
        if some.is_empty() {
            return;
        }
        source.will_need(&some);
    }
}

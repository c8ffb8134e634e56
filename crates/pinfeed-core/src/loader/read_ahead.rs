//! A thread that may wait for the disk: it tells the data set what comes next, and plans the next epoch.

use std::sync::Arc;

use crossbeam_channel::Sender;

use super::{Engine, Target};
use crate::batch::Catalogue;
use crate::order::{Forecast, Step};
use crate::panic::catch;
use crate::{Result, Sample};

/// How far beyond the ring the hints go: this many samples, within the bounds in steps.
const SAMPLES_AHEAD: usize = 1024;
const MIN_STEPS_AHEAD: usize = 2;
const MAX_STEPS_AHEAD: usize = 16;

/// Errands beyond this many waiting ones are dropped, as they would come too late.
const BACKLOG: usize = 4;

pub(super) struct ReadAhead {
    errands: Sender<Errand>,
    /// Steps are sent in groups, so that the thread is not woken for every tiny batch.
    group: Vec<Step>,
    steps_ahead: usize,
}

enum Errand {
    Hint(Vec<Step>),
    Prepare(Forecast),
}

impl ReadAhead {
    /// Without a `catalogue` there are no hints.
    pub fn start<S: Sample, T: Target>(
        mut catalogue: Option<Arc<dyn Catalogue>>,
        step_samples: usize,
        engine: &mut Engine<S, T>,
    ) -> Result<Self> {
        let (errands, queue) = crossbeam_channel::bounded(BACKLOG + engine.depth);
        let (meter, pool) = (engine.meter.clone(), engine.factory.pool.clone());
        engine.threads.start("ahead", move || {
            for errand in queue.iter().take_while(|_| !pool.is_closed()) {
                match (errand, &catalogue) {
                    (Errand::Prepare(forecast), _) => forecast.prepare(),
                    (Errand::Hint(_), None) => {}
                    (Errand::Hint(steps), Some(source)) => {
                        if let Err(panic) = catch(|| source.will_need(&indices_of(&steps))) {
                            meter
                                .work
                                .lock()
                                .warnings
                                .push(format!("reading ahead has stopped: `will_need` {panic}"));
                            catalogue = None;
                        }
                    }
                }
            }
        })?;
        let steps_ahead = (SAMPLES_AHEAD / step_samples).clamp(MIN_STEPS_AHEAD, MAX_STEPS_AHEAD);
        Ok(Self { errands, group: Vec::new(), steps_ahead })
    }

    pub fn steps_ahead(&self) -> usize {
        self.steps_ahead
    }

    pub fn push(&mut self, step: Step) {
        let ends_epoch = step.next.position == 0;
        self.group.push(step);
        if ends_epoch || self.group.len() >= self.steps_ahead / 2 {
            let _ = self.errands.try_send(Errand::Hint(std::mem::take(&mut self.group)));
        }
    }

    pub fn prepare(&self, forecast: Forecast) {
        let _ = self.errands.try_send(Errand::Prepare(forecast));
    }

    /// Forgets the steps not yet sent.
    pub fn restart(&mut self) {
        self.group.clear();
    }
}

fn indices_of(steps: &[Step]) -> Vec<usize> {
    steps
        .iter()
        .flat_map(|step| step.batches.iter().cloned().flatten().map(|position| step.plan.index(position)))
        .collect()
}

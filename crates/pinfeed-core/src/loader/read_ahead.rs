//! Telling the data set what comes next, on a thread that may wait for the disk.

use std::sync::Arc;

use crossbeam_channel::Sender;

use super::{Engine, Target};
use crate::batch::Catalogue;
use crate::order::Step;
use crate::panic::catch;
use crate::{Result, Sample};

/// How far beyond the ring the hints go: this many samples, within the bounds in steps.
const SAMPLES_AHEAD: usize = 1024;
const MIN_STEPS_AHEAD: usize = 2;
const MAX_STEPS_AHEAD: usize = 16;

/// Hints beyond this many unread ones are dropped, as they would come too late.
const BACKLOG: usize = 4;

pub(super) struct ReadAhead {
    hints: Sender<Vec<Step>>,
    /// Steps are sent in groups, so that the thread is not woken for every tiny batch.
    group: Vec<Step>,
    steps_ahead: usize,
}

impl ReadAhead {
    pub fn start<S: Sample, T: Target>(
        catalogue: Arc<dyn Catalogue>,
        step_samples: usize,
        engine: &mut Engine<S, T>,
    ) -> Result<Self> {
        let (hints, groups) = crossbeam_channel::bounded::<Vec<Step>>(BACKLOG + engine.depth);
        let meter = engine.meter.clone();
        let pool = engine.factory.pool.clone();
        engine.spawn("ahead", move || {
            let mut indices = Vec::new();
            for steps in groups.iter().take_while(|_| !pool.is_closed()) {
                indices.clear();
                for Step { plan, batches, .. } in steps {
                    indices.extend(batches.into_iter().flatten().map(|position| plan.index(position)));
                }
                if let Err(panic) = catch(|| catalogue.will_need(&indices)) {
                    return meter
                        .work
                        .lock()
                        .warnings
                        .push(format!("reading ahead has stopped: `will_need` {panic}"));
                }
            }
        })?;
        let steps_ahead = (SAMPLES_AHEAD / step_samples).clamp(MIN_STEPS_AHEAD, MAX_STEPS_AHEAD);
        Ok(Self { hints, group: Vec::new(), steps_ahead })
    }

    pub fn steps_ahead(&self) -> usize {
        self.steps_ahead
    }

    pub fn push(&mut self, step: Step) {
        let ends_epoch = step.next.position == 0;
        self.group.push(step);
        if ends_epoch || self.group.len() >= self.steps_ahead / 2 {
            let _ = self.hints.try_send(std::mem::take(&mut self.group));
        }
    }

    /// Forgets the steps not yet sent.
    pub fn restart(&mut self) {
        self.group.clear();
    }
}

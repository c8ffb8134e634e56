//! Starting a stream's steps as their items come.

use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::feeder::Steps;
use crate::Result;
use crate::engine::{Engine, Supply};
use crate::make::Pending;
use crate::meter::Meter;

type Started = Result<Vec<Pending>>;

pub(super) struct StreamedSteps {
    starter: Starter,
    meter: Arc<Meter>,
}

enum Starter {
    /// With no workers, items are drawn when a step is asked for.
    OnDemand(Box<dyn Iterator<Item = Started> + Send>),
    /// A thread starts a step for each request.
    Ahead {
        requests: Sender<()>,
        in_flight: usize,
        started: Receiver<Started>,
    },
    Failed,
}

impl StreamedSteps {
    pub fn start(steps: Steps, engine: &mut Engine) -> Result<Self> {
        let (maker, meter) = (engine.maker.clone(), engine.meter.clone());
        let steps = steps.map(move |step| Ok(maker.start_step(step?)));
        if engine.workers == 0 {
            return Ok(Self { starter: Starter::OnDemand(Box::new(steps)), meter });
        }
        let ((requests, requested), (sender, started)) =
            (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        engine.threads.start("feeder", move || {
            let _ = requested.into_iter().zip(steps).try_for_each(|((), step)| sender.send(step));
        })?;
        let mut supply = Self { starter: Starter::Ahead { requests, in_flight: 0, started }, meter };
        supply.fill(engine.depth());
        Ok(supply)
    }
}

impl Supply for StreamedSteps {
    fn fill(&mut self, depth: usize) {
        while let Starter::Ahead { requests, in_flight, .. } = &mut self.starter
            && *in_flight < depth
        {
            // Once the stream has ended, nobody takes it.
            let _ = requests.send(());
            *in_flight += 1;
        }
    }

    fn take(&mut self, deadline: Option<Instant>) -> Poll<Option<Started>> {
        let began = Instant::now();
        let step = match &mut self.starter {
            Starter::OnDemand(steps) => Poll::Ready(steps.next()),
            Starter::Ahead { started, in_flight, .. } => {
                match deadline.map_or_else(|| Ok(started.recv()?), |deadline| started.recv_deadline(deadline))
                {
                    Err(RecvTimeoutError::Timeout) => Poll::Pending,
                    step => {
                        *in_flight -= 1;
                        Poll::Ready(step.ok())
                    }
                }
            }
            Starter::Failed => Poll::Ready(None),
        };
        self.meter.steps.lock().waited_for_stream += began.elapsed();
        if matches!(step, Poll::Ready(Some(Err(_)))) {
            self.fail();
        }
        step
    }

    fn fail(&mut self) {
        self.starter = Starter::Failed;
    }
}

//! Keeping steps in flight, and waiting for the oldest without cancelling it.

use std::collections::VecDeque;
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use pinfeed_batch::internal::Ticket;

use super::Engine;
use crate::make::{Filled, Pending};
use crate::{Error, ErrorKind, Result};

/// While the loop waits, it wakes idle workers after pauses that double from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(128);

/// Where steps come from: an order, or a stream.
pub(crate) trait Supply {
    /// Starts steps, now or as their samples come, until `depth` are in flight.
    fn fill(&mut self, depth: usize);

    /// The batches of the oldest step, one for each device that has any, or `None` at the end.
    fn take(&mut self, deadline: Option<Instant>) -> Poll<Option<Result<Vec<Pending>>>>;

    /// The step that was taken last has failed.
    fn fail(&mut self) {}
}

/// Makes the user's batch of the device with this number.
pub(crate) type Deliver<'a> = dyn FnMut(usize, Ticket) -> Result<()> + 'a;

pub(crate) struct Prefetch<P> {
    pub supply: P,
    /// The step that the loop is waiting for, once it has been taken from the supply.
    head: Option<Head>,
    /// How long the loop has waited in the present stage: for the supply, the workers or the devices.
    waited: Duration,
}

struct Head {
    making: VecDeque<Pending>,
    made: Vec<Filled>,
    /// When the sleeping workers are next woken, if it is still being made, and the pause before that.
    help: (Instant, Duration),
}

impl<P: Supply> Prefetch<P> {
    pub fn new(supply: P) -> Self {
        Self { supply, head: None, waited: Duration::ZERO }
    }

    /// Cancels the step that was being waited for, if there is one.
    pub fn drop_head(&mut self) {
        (self.head, self.waited) = (None, Duration::ZERO);
    }

    /// Delivers the next step, and gives the number of its batches. If `deadline` passes first, nothing is lost.
    pub fn poll(
        &mut self,
        engine: &Engine,
        deadline: Option<Instant>,
        deliver: &mut Deliver<'_>,
    ) -> Poll<Option<Result<usize>>> {
        let mut head = match self.head.take() {
            Some(head) => head,
            None => match ready!(self.take(engine, deadline)) {
                Some(Ok(batches)) => Head {
                    made: Vec::with_capacity(batches.len()),
                    making: batches.into(),
                    help: (Instant::now() + FIRST_PAUSE, FIRST_PAUSE),
                },
                Some(Err(error)) => return Poll::Ready(Some(Err(error))),
                None => return Poll::Ready(None),
            },
        };
        let Poll::Ready(waited) = self.wait_for(&mut head, engine, deadline) else {
            self.head = Some(head);
            return Poll::Pending;
        };
        let delivered = waited.and_then(|()| hand_over(head.made, engine, deliver));
        match delivered {
            Ok(_) => self.supply.fill(engine.depth()),
            Err(_) => self.supply.fail(),
        }
        Poll::Ready(Some(delivered))
    }

    fn take(&mut self, engine: &Engine, deadline: Option<Instant>) -> Poll<Option<Result<Vec<Pending>>>> {
        self.supply.fill(1);
        let supply = &mut self.supply;
        let taken = ready!(wait(&mut self.waited, engine.timeout, deadline, |until| supply.take(until)));
        Poll::Ready(taken.unwrap_or_else(|timeout| {
            let cause = format!("no batch came within {timeout:?}: the stream has not produced enough items");
            Some(Err(Error::new(ErrorKind::Timeout, cause)))
        }))
    }

    fn wait_for(&mut self, head: &mut Head, engine: &Engine, deadline: Option<Instant>) -> Poll<Result<()>> {
        if !head.making.is_empty() {
            engine.work_here();
            let made = ready!(wait(&mut self.waited, engine.timeout, deadline, |until| head
                .wait_for_workers(engine, until)));
            made.map_err(|timeout| engine.stuck(head.making[0].turn, timeout))??;
            engine.check_faults(head.made.iter().flat_map(|batch| &batch.faults))?;
        }
        let copied = ready!(wait(&mut self.waited, engine.device_timeout, deadline, |until| {
            if head.made.iter_mut().all(|batch| batch.ticket.wait(until)) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        }));
        Poll::Ready(copied.map_err(|timeout| {
            let cause = format!(
                "the GPU has not taken a batch within {timeout:?}, the `device_timeout`; it may be wedged"
            );
            Error::new(ErrorKind::Timeout, cause)
        }))
    }
}

impl Head {
    fn wait_for_workers(&mut self, engine: &Engine, until: Option<Instant>) -> Poll<Result<()>> {
        while let Some(pending) = self.making.front() {
            let (later, pause) = self.help;
            match pending.wait(until.map_or(later, |until| until.min(later))) {
                Some(filled) => {
                    self.made.push(filled?);
                    self.making.pop_front();
                }
                None if until.is_some_and(|until| until < later) => return Poll::Pending,
                None => {
                    // Sleeping workers cannot hear of a closure's `par_iter`, which may be what takes the time.
                    engine.pool().offer_help(2 * pause.as_millis() as usize);
                    let pause = LONGEST_PAUSE.min(2 * pause);
                    self.help = (Instant::now() + pause, pause);
                }
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// One poll of a stage whose waits add up in `waited`. The error is its `timeout`, once they reach that.
fn wait<T>(
    waited: &mut Duration,
    timeout: Option<Duration>,
    deadline: Option<Instant>,
    poll: impl FnOnce(Option<Instant>) -> Poll<T>,
) -> Poll<Result<T, Duration>> {
    let began = Instant::now();
    let expiry = timeout.and_then(|timeout| began.checked_add(timeout.saturating_sub(*waited)));
    let outcome = poll(expiry.into_iter().chain(deadline).min());
    *waited += began.elapsed();
    let outcome = match (outcome, timeout) {
        (Poll::Ready(value), _) => Ok(value),
        (Poll::Pending, Some(timeout)) if *waited >= timeout => Err(timeout),
        (Poll::Pending, _) => return Poll::Pending,
    };
    *waited = Duration::ZERO;
    Poll::Ready(outcome)
}

fn hand_over(batches: Vec<Filled>, engine: &Engine, deliver: &mut Deliver<'_>) -> Result<usize> {
    // A rank that sits out an uneven last step has nothing to deliver.
    let Some(&Filled { turn, run_len, .. }) = batches.first() else { return Ok(0) };
    let (count, mut samples, mut faults) = (batches.len(), 0, Vec::new());
    for (device, batch) in batches.into_iter().enumerate() {
        samples += batch.ticket.rows();
        faults.extend(batch.faults);
        deliver(device, batch.ticket)?;
    }
    engine.meter.add_step(Some(turn), samples, faults);
    engine.watch_memory();
    engine.depth.lock().follow(run_len);
    engine.rings().iter().for_each(|ring| ring.set_depth(engine.depth().max(1)));
    Ok(count)
}

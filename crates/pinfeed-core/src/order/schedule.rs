//! An order and a deal together: the batches that this rank loads at each step of each epoch.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use pinfeed_batch::internal::MAX_ROWS;

use super::sampler::{Sequence, Setting};
use super::{Dealer, Order};
use crate::panic::catch;
use crate::rng::Purpose;
use crate::{Error, ErrorKind, Result, Rng, SourceShare};

/// A place in the run. With the user's own batches, `position` counts batches and not samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cursor {
    pub epoch: u64,
    pub position: u64,
}

impl Cursor {
    pub fn start_of(epoch: u64) -> Self {
        Self { epoch, position: 0 }
    }

    pub fn next_epoch(self) -> Self {
        Self::start_of(self.epoch.wrapping_add(1))
    }
}

/// The order of one epoch.
pub(crate) struct EpochPlan {
    pub epoch: u64,
    sequence: Arc<Sequence>,
    replacements: Rng,
}

impl EpochPlan {
    /// The sample at `position`.
    #[inline]
    pub fn index(&self, position: u64) -> usize {
        (self.sequence.index)(position)
    }

    /// The `attempt`th stand-in for a bad sample at `position`. It is drawn from the epoch's own
    /// samples, so that it is never one that the order leaves out.
    pub fn replacement(&self, position: u64, attempt: u32) -> usize {
        let mut rng = self.replacements.branch(position).branch(attempt.into());
        self.index(rng.below(self.sequence.len as usize) as u64)
    }

    /// The mean size of the user's own batches, if the order has them.
    pub fn own_batch_size(&self) -> Option<usize> {
        self.sequence.batch_bounds.as_ref().map(|_| (self.sequence.len / self.units()) as usize)
    }

    /// What a mixture has drawn before `position`.
    pub fn shares(&self, position: u64) -> Vec<SourceShare> {
        self.sequence.shares.as_ref().map_or_else(Vec::new, |shares| shares(position.min(self.sequence.len)))
    }

    /// Whether a mixture's new weights leave nothing from `position` on.
    pub fn is_cut_off_at(&self, position: u64) -> bool {
        self.sequence.shares.is_some() && position == self.sequence.len
    }

    /// How many things there are to deal: samples, or the user's own batches.
    fn units(&self) -> u64 {
        self.sequence.batch_bounds.as_ref().map_or(self.sequence.len, |bounds| bounds.len() as u64 - 1)
    }
}

/// This rank's part of one step.
#[derive(Clone)]
pub(crate) struct Step {
    pub plan: Arc<EpochPlan>,
    /// The positions of each device's batch.
    pub batches: Vec<Range<u64>>,
    pub next: Cursor,
}

impl Step {
    /// One batch of `indices` at the positions from `first` on, that belongs to no order.
    pub fn listed(epoch: u64, first: u64, indices: Vec<usize>) -> Result<Self> {
        let len = indices.len();
        let Some(end) = first.checked_add(len as u64).filter(|_| (1..=MAX_ROWS).contains(&len)) else {
            return Err(Error::argument(format!(
                "a batch has {len} samples, and must have from 1 to {MAX_ROWS}"
            )));
        };
        let sequence = Arc::new(Sequence::new(len, move |position| indices[(position - first) as usize]));
        let plan = Arc::new(EpochPlan { epoch, sequence, replacements: Rng::new(0) });
        Ok(Self { plan, batches: std::iter::once(first..end).collect(), next: Cursor::start_of(epoch) })
    }
}

/// An epoch's order, worked out by whichever thread asks first.
#[derive(Clone)]
pub(crate) struct Forecast {
    epoch: u64,
    sequence: Arc<LazyLock<Planned, Box<dyn FnOnce() -> Planned + Send>>>,
}

type Planned = Result<Arc<Sequence>>;

impl Forecast {
    /// Does all the work that the epoch's first step would otherwise wait for.
    pub fn prepare(&self) {
        if let Ok(sequence) = &**self.sequence
            && sequence.len > 0
        {
            (sequence.index)(0);
        }
    }
}

pub(crate) struct Schedule {
    order: Order,
    samples: usize,
    seed: u64,
    dealer: Dealer,
    /// The epoch planned last.
    latest: Option<Arc<EpochPlan>>,
    forecast: Option<Forecast>,
}

impl Schedule {
    pub fn new(order: Order, samples: usize, seed: u64, dealer: Dealer) -> Self {
        Self { order, samples, seed, dealer, latest: None, forecast: None }
    }

    /// The same schedule, with nothing planned yet.
    pub fn unplanned(&self) -> Self {
        Self::new(self.order.clone(), self.samples, self.seed, self.dealer.clone())
    }

    pub fn order(&self) -> &Order {
        &self.order
    }

    /// The positions in a whole step of all ranks.
    pub fn full_step(&self) -> u64 {
        self.dealer.full_step()
    }

    /// Whether epochs may differ in their number of steps.
    pub fn has_varying_epochs(&self) -> bool {
        self.order.0.has_varying_epochs()
    }

    /// Checks the order's arguments, and returns its name and a hash of them.
    pub fn identify(&self) -> Result<(&'static str, u64)> {
        Ok((self.order.0.name(), call_order(|| self.order.0.check(&self.setting(0)))?))
    }

    /// The step that starts at `at`.
    pub fn step(&mut self, at: Cursor) -> Result<Step> {
        let plan = self.plan(at.epoch)?;
        // Each rank looks to the end of the epoch, so that all refuse it or none does.
        self.count_steps(&plan, at.position)?;
        let hand = self
            .dealer_for(&plan)
            .deal(at.position, plan.units())
            .map_err(|_| self.uneven(&plan, at.position))?;
        let mut batches = hand.batches;
        if let Some(bounds) = &plan.sequence.batch_bounds {
            batches
                .iter_mut()
                .for_each(|batch| *batch = bounds[batch.start as usize]..bounds[batch.end as usize]);
        }
        let next = hand.next.map_or(at.next_epoch(), |position| Cursor { position, ..at });
        Ok(Step { plan, batches, next })
    }

    /// How many steps this rank takes from `position` to the end of the plan's epoch.
    pub fn count_steps(&self, plan: &EpochPlan, position: u64) -> Result<u64> {
        if position > 0 && position >= plan.units() {
            let cause =
                format!("the state is at position {position} of an epoch that has only {}", plan.units());
            return Err(Error::new(ErrorKind::State, cause));
        }
        self.dealer_for(plan).steps(position, plan.units()).map_err(|_| self.uneven(plan, position))
    }

    pub fn plan(&mut self, epoch: u64) -> Result<Arc<EpochPlan>> {
        if let Some(plan) = self.latest.as_ref().filter(|plan| plan.epoch == epoch) {
            return Ok(plan.clone());
        }
        let forecast = self.forecast.take().filter(|forecast| forecast.epoch == epoch);
        let sequence = match &**forecast.unwrap_or_else(|| self.new_forecast(epoch)).sequence {
            Ok(sequence) => sequence.clone(),
            Err(error) => return Err(Error::new(error.kind(), error.to_string())),
        };
        let replacements = Rng::for_epoch(self.seed, epoch, Purpose::Replacement);
        let plan = Arc::new(EpochPlan { epoch, sequence, replacements });

        let (units, full_step) = (plan.units(), self.dealer_for(&plan).full_step());
        if units == 0 {
            return Err(Error::argument(format!("the order gives epoch {epoch} no samples")));
        }
        if self.dealer.drop_last && units < full_step {
            let cause = format!(
                "`drop_last` leaves no batch: a step takes {full_step} {}, and an epoch has {units}",
                unit_name(&plan)
            );
            return Err(Error::argument(cause));
        }
        let largest = match &plan.sequence.batch_bounds {
            Some(bounds) => bounds.windows(2).map(|batch| batch[1] - batch[0]).max().unwrap_or(0),
            None => self.dealer.batch_size.min(units.div_ceil(self.dealer.seats)),
        };
        if largest > MAX_ROWS as u64 {
            let cause = format!(
                "a batch would have {largest} samples, and the limit is {MAX_ROWS}; lower `batch_size`"
            );
            return Err(Error::argument(cause));
        }
        Ok(self.latest.insert(plan).clone())
    }

    /// The epoch after the one planned last, for another thread to prepare. It is given out once.
    pub fn take_forecast(&mut self) -> Option<Forecast> {
        let epoch = self.latest.as_ref().filter(|_| self.forecast.is_none())?.epoch.checked_add(1)?;
        Some(self.forecast.insert(self.new_forecast(epoch)).clone())
    }

    fn new_forecast(&self, epoch: u64) -> Forecast {
        let (order, setting) = (self.order.clone(), self.setting(epoch));
        let plan = move || call_order(|| order.0.plan(setting)).map(Arc::new);
        Forecast { epoch, sequence: Arc::new(LazyLock::new(Box::new(plan))) }
    }

    fn setting(&self, epoch: u64) -> Setting {
        let rng = Rng::for_epoch(self.seed, epoch, Purpose::Order);
        Setting { samples: self.samples, batch_size: self.dealer.batch_size as usize, epoch, rng }
    }

    fn dealer_for(&self, plan: &EpochPlan) -> Dealer {
        let batch_size = if plan.sequence.batch_bounds.is_some() { 1 } else { self.dealer.batch_size };
        Dealer { batch_size, ..self.dealer.clone() }
    }

    fn uneven(&self, plan: &EpochPlan, position: u64) -> Error {
        Error::argument(format!(
            "{} {} cannot give {} ranks or devices the same number of steps, none empty; set `drop_last(true)` \
             to leave out the last few, or `allow_uneven(true)` to let some take one step fewer",
            plan.units() - position,
            unit_name(plan),
            self.dealer.seats,
        ))
    }
}

fn unit_name(plan: &EpochPlan) -> &'static str {
    if plan.sequence.batch_bounds.is_some() { "batches" } else { "samples" }
}

/// Calls into an order, which may run the user's closure.
fn call_order<T>(call: impl FnOnce() -> Result<T, String>) -> Result<T> {
    catch(call)
        .map_err(|panic| Error::new(ErrorKind::Panic, format!("the order {panic}")))?
        .map_err(Error::argument)
}

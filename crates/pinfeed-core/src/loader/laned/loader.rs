//! The loader that users hold, and the iteration that moves it on.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Instant;

use parking_lot::Mutex;

use super::state::LaneState;
use super::supply::LaneSteps;
use crate::engine::{Deliver, Engine, Prefetch, Supply};
use crate::lanes::{Outline, Tally};
use crate::loader::feed::Iteration;
use crate::{Error, ErrorKind, Feed, Launch, Report, Result, Sample, SourceShare, Target, Verdict};

/// What is fetched ahead and never taken, as after `set_epoch`, is dropped this many steps later.
const FETCHED_FOR_STEPS: u64 = 1 << 14;

/// Loads batches of `S` from [`Lanes`](crate::Lanes), on any number of ranks, with a state to resume from.
///
/// ```
/// # use pinfeed_core::{Host, LaneLoader, Lanes, from_fn};
/// let numbers = Lanes::from_dataset(from_fn(1000, |n| n as i64)).filter(|n, _| n % 3 > 0).shuffle(100).repeat();
/// let on = |rank, world| LaneLoader::builder(numbers.clone()).shard(rank, world).batch_size(32 / world);
///
/// let ranks = [on(0, 2).build(Host)?, on(1, 2).build(Host)?];
/// for rank in &ranks {
///     rank.iter().take(10).try_for_each(|batch| batch.map(drop))?;
/// }
/// let alone = on(0, 1).resume_from(ranks.iter().map(LaneLoader::state)).build(Host)?;
/// assert_eq!(alone.step(), 10);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct LaneLoader<S: Sample, T: Target> {
    pub(super) running: Arc<Running>,
    pub(super) backends: Arc<[T::Backend]>,
    pub(super) sample: PhantomData<fn() -> S>,
}

/// What a loader shares with its feeds.
pub(super) struct Running {
    /// Locked for the whole of a poll, so what other threads may ask for is kept elsewhere.
    pub prefetch: Mutex<Prefetch<LaneSteps>>,
    pub progress: Mutex<Progress>,
    pub outline: Outline,
    pub last_step: u64,
    /// Whether its epoch ends only when every rank's lanes have.
    pub sees_all_ranks: bool,
    pub engine: Arc<Engine>,
}

pub(super) struct Progress {
    pub state: LaneState,
    /// For each lane that has given a row, in the epoch of the last batch.
    pub tallies: BTreeMap<u64, Vec<Tally>>,
    pub failure: Option<(ErrorKind, String)>,
}

impl Running {
    fn poll(&self, deadline: Option<Instant>, deliver: &mut Deliver<'_>) -> Poll<Option<Result<()>>> {
        // Another feed of this loader may be waiting.
        let locked =
            deadline.map_or_else(|| Some(self.prefetch.lock()), |end| self.prefetch.try_lock_until(end));
        let Some(mut prefetch) = locked else { return Poll::Pending };
        match &*self.progress.lock() {
            Progress { failure: Some((kind, text)), .. } => {
                let cause = format!("the stream has failed, and can only be resumed from its state: {text}");
                return Poll::Ready(Some(Err(Error::new(*kind, cause))));
            }
            Progress { state, .. } if state.step >= self.last_step => return Poll::Ready(None),
            _ => {}
        }
        let row = prefetch.supply.row;
        let outcome = ready!(prefetch.poll(&self.engine, deadline, deliver));
        let (supply, progress) = (&mut prefetch.supply, &mut *self.progress.lock());
        let outcome = match outcome {
            None if self.sees_all_ranks && row == 0 => Some(Err(Error::argument(
                "the stream has no items: its source is empty, or all were filtered out or skipped",
            ))),
            outcome => outcome,
        };
        match &outcome {
            // No step was taken, so the wait can be tried again.
            Some(Err(error))
                if error.kind() == ErrorKind::Timeout && supply.row == row && row == progress.state.row => {}
            Some(Err(error)) => progress.failure = Some((error.kind(), error.to_string())),
            _ => self.advance(progress, supply, outcome.is_none()),
        }
        Poll::Ready(outcome.map(|outcome| outcome.map(drop)))
    }

    /// Moves the state past what was taken last.
    fn advance(&self, Progress { state, tallies, .. }: &mut Progress, supply: &mut LaneSteps, is_end: bool) {
        if state.row == 0 {
            tallies.clear();
        }
        for news in supply.news.drain(..) {
            state.at.insert(news.lane, news.bookmark);
            if !news.tallies.is_empty() {
                tallies.insert(news.lane, news.tallies);
            }
            if !news.faults.is_empty() {
                self.engine.meter.steps.lock().add_faults(news.faults);
            }
        }
        state.faults = self.engine.fault_count();
        if is_end {
            state.start_epoch(state.epoch.wrapping_add(1));
            (supply.epoch, supply.row) = (state.epoch, 0);
            supply.fill(self.engine.depth());
        } else {
            (state.row, state.step) = (supply.row, state.step + 1);
            self.look_ahead_from(state.step);
        }
    }

    /// Lets sources plan reads, which are given up if no lane comes for them.
    pub fn look_ahead_from(&self, step: u64) {
        let outlook = &self.engine.extensions.outlook;
        outlook.announce(step.saturating_add(1));
        outlook.pass(step.saturating_sub(FETCHED_FOR_STEPS));
    }

    fn shares(&self) -> Vec<SourceShare> {
        let (progress, ingredients) = (self.progress.lock(), &self.outline.ingredients);
        let mut sums = vec![Tally::default(); ingredients.len()];
        for (sum, tally) in progress.tallies.values().flat_map(|lane| lane.iter().enumerate()) {
            let sum = &mut sums[sum];
            sum.samples += tally.samples;
            sum.amount += tally.amount;
            sum.passes += tally.passes / progress.state.at.len() as f64;
        }
        let mixture_of = |number: usize| number - ingredients[number].place;
        let share = |(number, sum): (usize, &Tally)| {
            let beside = (0..sums.len()).filter(|&other| mixture_of(other) == mixture_of(number));
            SourceShare {
                name: ingredients[number].name.clone(),
                weight: ingredients[number].weight,
                share: sum.amount as f64 / beside.map(|other| sums[other].amount).sum::<u64>().max(1) as f64,
                samples: sum.samples,
                passes: sum.passes,
            }
        };
        sums.iter().enumerate().map(share).collect()
    }
}

struct LaneIteration(Arc<Running>);

impl Iteration for LaneIteration {
    fn engine(&self) -> &Engine {
        &self.0.engine
    }

    fn poll(&mut self, deadline: Option<Instant>, deliver: &mut Deliver<'_>) -> Poll<Option<Result<()>>> {
        self.0.poll(deadline, deliver)
    }

    fn steps_left(&self) -> Option<usize> {
        None
    }
}

impl Drop for LaneIteration {
    fn drop(&mut self) {
        self.0.engine.warn_of_conditions();
    }
}

impl<S: Sample, T: Target> LaneLoader<S, T> {
    /// The batches up to the end of the epoch, or of the [`steps`](crate::LoaderBuilder::steps), as in
    /// `for batch in &loader`.
    ///
    /// After a `break` a new iterator goes on with the next batch, and after an epoch's end with the next epoch.
    /// After an error it gives that again, as going on would lose rows.
    pub fn iter(&self) -> Feed<S, T> {
        Feed::new(Ok(LaneIteration(self.running.clone())), &self.backends)
    }

    /// The epoch of the next batch. It moves on when an iterator has come to its end.
    pub fn epoch(&self) -> u64 {
        self.running.progress.lock().state.epoch
    }

    /// The batches that this rank has been given, over all epochs and before a resume too.
    #[doc(alias = "global_step")]
    pub fn step(&self) -> u64 {
        self.running.progress.lock().state.step
    }

    /// Goes to the start of `epoch`, unless the loader is in that epoch already. Reshuffling needs no such call.
    pub fn set_epoch(&mut self, epoch: u64) {
        let (mut prefetch, mut progress) = (self.running.prefetch.lock(), self.running.progress.lock());
        if progress.state.epoch == epoch {
            return;
        }
        progress.state.start_epoch(epoch);
        progress.failure = None;
        prefetch.drop_head();
        let supply = &mut prefetch.supply;
        (supply.epoch, supply.row, supply.news) = (epoch, 0, Vec::new());
        supply.dealer.clone().seek(&progress.state);
        supply.fill(self.running.engine.depth());
    }

    /// Where this rank's lanes are, as of the last batch that was delivered. Save every rank's.
    #[doc(alias = "state_dict")]
    pub fn state(&self) -> LaneState {
        self.running.progress.lock().state.clone()
    }

    /// What the loader has done so far, and where the time went.
    pub fn report(&self) -> Report {
        let (mut report, lanes) = (self.running.engine.report(), self.running.progress.lock().state.at.len());
        report.sources = self.running.shares();
        let tokenises = self.running.outline.hashes.iter().any(|(kind, _)| *kind == "tokenizer");
        if !matches!(report.verdict, Verdict::Model | Verdict::Copy) && lanes < report.workers {
            report.advice = format!(
                "this rank has {lanes} lanes for {} workers, and a lane keeps one busy: start the run with more `lanes`",
                report.workers
            );
        } else if report.verdict == Verdict::Decode
            && tokenises
            && report.workers >= Launch::cores_for_this_process()
        {
            report.advice = "every core is tokenising: use more cores, or train from a token file".into();
        }
        report
    }
}

impl<S: Sample, T: Target> IntoIterator for &LaneLoader<S, T> {
    type Item = Result<T::Step<S>>;
    type IntoIter = Feed<S, T>;

    fn into_iter(self) -> Feed<S, T> {
        self.iter()
    }
}

impl<S: Sample, T: Target> fmt::Debug for LaneLoader<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LaneLoader")
            .field("epoch", &self.epoch())
            .field("step", &self.step())
            .finish_non_exhaustive()
    }
}

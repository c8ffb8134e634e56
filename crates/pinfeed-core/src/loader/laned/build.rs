//! Building a loader over lanes.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;
use pinfeed_batch::internal::MAX_ROWS;

use super::dealer::{Dealer, Dealing, Seats};
use super::loader::{LaneLoader, Progress, Running};
use super::state::LaneState;
use super::supply::{Agree, LaneSteps, Pace};
use crate::engine::{Engine, Options, Prefetch, Supply};
use crate::lanes::{Outline, Setting};
use crate::loader::source::Ranked;
use crate::make::{Maker, Pipeline};
use crate::{BoxError, Error, Host, Lanes, LoaderBuilder, OnFault, Result, Sample, Target};

const DEFAULT_LANES: u64 = 64;
const MAX_LANES: u64 = 1 << 16;

/// A part that this many ranks each read in full is worth a warning.
const MANY_RANKS: f64 = 2.0;

/// Makes the dealer, whose rows' type only it knows.
type NewDealer = Box<dyn FnOnce(Setting, Seats, Maker) -> Arc<dyn Dealing> + Send>;

/// The source of a [`LoaderBuilder`] over [`Lanes`].
pub struct Laned {
    new_dealer: NewDealer,
    outline: Outline,
    has_padding: bool,
    lanes: Option<u64>,
    rank: u64,
    world: u64,
    allow_uneven: bool,
    steps: Option<u64>,
    agree: Option<Agree>,
    resume: Vec<LaneState>,
}

impl Ranked for Laned {
    fn set_rank(&mut self, rank: usize, world: usize) {
        (self.rank, self.world) = (rank as u64, world as u64);
    }

    fn set_uneven(&mut self, allow_uneven: bool) {
        self.allow_uneven = allow_uneven;
    }
}

impl fmt::Debug for Laned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Laned").field("lanes", &self.lanes).finish_non_exhaustive()
    }
}

// The parameters here are arbitrary. They let `LaneLoader::builder` be called without naming any.
impl LaneLoader<i64, Host> {
    /// Starts to build a loader over `lanes`, whatever its items and for any backend.
    pub fn builder<T: Send + 'static>(lanes: Lanes<T>) -> LoaderBuilder<T, Laned> {
        let Lanes { open, outline, padding } = lanes;
        let source = Laned {
            has_padding: padding.is_some(),
            new_dealer: Box::new(|setting, seats, maker| {
                Arc::new(Dealer::new(open, padding, setting, seats, maker))
            }),
            outline,
            lanes: None,
            rank: 0,
            world: 1,
            allow_uneven: false,
            steps: None,
            agree: None,
            resume: Vec::new(),
        };
        LoaderBuilder::new(Pipeline::of_given_items(), source)
    }
}

impl<T> LoaderBuilder<T, Laned> {
    /// The number of lanes, which is fixed for the whole run. The default is 64, or that of a state to resume from.
    ///
    /// Every world size that the run may have must divide it. A lane keeps one worker busy at most.
    pub fn lanes(mut self, lanes: usize) -> Self {
        self.source.lanes = Some(lanes as u64);
        self
    }

    /// Ends the run after this many steps, those before a resume included. Unless ranks are uneven, the
    /// run is then one epoch, and a rank with no rows in a step gets [padding](Lanes::padded_with).
    pub fn steps(mut self, steps: u64) -> Self {
        self.source.steps = Some(steps);
        self
    }

    /// Ends each epoch on all ranks at once, when none has rows left. Until then, one that has none gets
    /// [padding](Lanes::padded_with).
    ///
    /// Every rank calls `least` with a number before each step, on the loop's thread. It must return the least
    /// of all ranks' numbers: an all-reduce.
    pub fn agree_on_end(mut self, least: impl FnMut(i64) -> Result<i64, BoxError> + Send + 'static) -> Self {
        self.source.agree = Some(Box::new(least));
        self
    }

    /// Goes on from saved [`LaneLoader::state`]s, or with none starts afresh.
    ///
    /// On the same number of ranks, each needs only its own. On another number, give each the states of all.
    /// `build` refuses those from other files, lanes, steps or another seed; with no seed set, it takes theirs.
    #[doc(alias("resume", "load_state_dict"))]
    pub fn resume_from(mut self, states: impl IntoIterator<Item = LaneState>) -> Self {
        self.source.resume = states.into_iter().collect();
        self
    }

    /// Starts the workers on the lanes. `target` is as for a loader over a data set.
    pub fn build<B: Target>(self, target: B) -> Result<LaneLoader<T, B>>
    where
        T: Sample,
    {
        let Self { pipeline, mut options, mut source } = self;
        let (state, seats, pace) = source.plan(&mut options, target.backends().len())?;
        let Options { on_fault, max_faults, retries, .. } = options;
        let engine = Engine::start(pipeline, options, target.backends(), None, Default::default())?;
        let outlook = engine.extensions.outlook.clone();
        let setting = Setting {
            lanes: state.lanes,
            on_fault,
            max_faults,
            retries,
            namers: source.outline.namers.clone(),
            weights: state.weights.clone(),
            is_closed: Box::new(move || outlook.is_closed()),
        };
        let running = source.start(engine.into(), setting, state, seats, pace);
        Ok(LaneLoader { running, backends: target.backends().into(), sample: PhantomData })
    }
}

impl Laned {
    fn plan(&mut self, options: &mut Options, devices: usize) -> Result<(LaneState, Seats, Pace)> {
        options.check(devices)?;
        let saved = self.resume.first();
        let lanes = self.lanes.or(saved.map(|state| state.lanes)).unwrap_or(DEFAULT_LANES);
        let seed = *options.seed.get_or_insert(saved.map_or(0, |state| state.seed));
        self.check(options, lanes).map_err(Error::argument)?;
        let own = (self.rank..lanes).step_by(self.world as usize);
        let state =
            LaneState::fresh(&self.outline, lanes, seed, own).resume(&self.resume, self.allow_uneven)?;
        let pace = match self.agree.take() {
            Some(agree) => Pace::Agreed(agree),
            None if (self.world > 1 || self.steps.is_some()) && !self.allow_uneven => Pace::Every,
            None => Pace::Own,
        };
        let (is_lockstep, batch_size) = (!matches!(pace, Pace::Own), options.batch_size);
        Ok((state, Seats { rank: self.rank, world: self.world, batch_size, devices, is_lockstep }, pace))
    }

    fn check(&self, options: &Options, lanes: u64) -> Result<(), String> {
        let Self { rank, world, allow_uneven, outline: Outline { is_endless, .. }, .. } = *self;
        Err(match &self.outline.mistake {
            Some(mistake) => mistake.clone(),
            _ if !(1..=MAX_LANES).contains(&lanes) => format!("`lanes` is {lanes}; it must be from 1 to {MAX_LANES}"),
            _ if rank >= world => format!("rank {rank} is not in a world of {world}; ranks count from 0"),
            _ if !lanes.is_multiple_of(world) => format!(
                "{lanes} lanes cannot be shared evenly by {world} ranks; start the run with `lanes` that {world} divides"
            ),
            _ if options.batch_size > MAX_ROWS => {
                format!("`batch_size` is {}, and the limit is {MAX_ROWS}", options.batch_size)
            }
            _ if options.on_fault == OnFault::Replace => {
                "a stream has no other sample to put in a bad one's place; use `OnFault::Skip`".into()
            }
            _ if options.drop_last && !is_endless => {
                "batches shrink as lanes end, so `drop_last` would drop many; a stream that repeats has only full ones"
                    .into()
            }
            _ if allow_uneven && self.agree.is_some() => {
                "`allow_uneven(true)` and `agree_on_end` each say how an epoch ends; use one of them".into()
            }
            _ if self.agree.is_some() && !self.has_padding && !is_endless => {
                "`agree_on_end` needs padding for a rank that has no rows; end the stream with `pack` or `padded_with`"
                    .into()
            }
            _ if world > 1 && !(is_endless || allow_uneven || self.steps.is_some() || self.agree.is_some()) => format!(
                "the lanes of {world} ranks end at different steps, which would hang a job whose ranks wait for each \
                 other; use `repeat`, `steps`, `agree_on_end` or `allow_uneven(true)`"
            ),
            _ => return Ok(()),
        })
    }

    fn start(
        self,
        engine: Arc<Engine>,
        setting: Setting,
        state: LaneState,
        seats: Seats,
        pace: Pace,
    ) -> Arc<Running> {
        engine.meter.warnings.add_of_data(self.outline.warnings.clone());
        let sharing = self.outline.most_in_sequence * self.world as f64;
        if sharing >= MANY_RANKS {
            let text = format!(
                "{sharing:.0} ranks each read the whole of one file, as it cannot be sought in; \
                 split the data into more files, or decompress it"
            );
            engine.meter.warnings.add("shared file", text);
        }
        engine.meter.steps.lock().fault_count = state.faults;
        let sees_all_ranks = self.world == 1 || matches!(pace, Pace::Agreed(_));
        let dealer = (self.new_dealer)(setting, seats, engine.maker.clone());
        let (epoch, row, full_step) = (state.epoch, state.row, seats.full_step());
        let supply =
            LaneSteps { dealer, engine: engine.clone(), pace, full_step, epoch, row, news: Vec::new() };
        let running = Arc::new(Running {
            prefetch: Mutex::new(Prefetch::new(supply)),
            progress: Mutex::new(Progress {
                state: state.clone(),
                tallies: Default::default(),
                failure: None,
            }),
            outline: self.outline,
            last_step: self.steps.unwrap_or(u64::MAX),
            sees_all_ranks,
            engine,
        });
        running.look_ahead_from(state.step);
        let mut prefetch = running.prefetch.lock();
        prefetch.supply.dealer.clone().seek(&state);
        prefetch.supply.fill(running.engine.depth());
        drop(prefetch);
        running
    }
}

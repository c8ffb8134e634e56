//! Building a loader over a data set.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Loader;
use super::progress::Running;
use super::read_ahead::ReadAhead;
use super::step_count::StepCount;
use super::supply::PlannedSteps;
use crate::engine::Engine;
use crate::extension::SourceFacts;
use crate::loader::state::Identity;
use crate::make::Pipeline;
use crate::order::{Cursor, Dealer, Schedule};
use crate::{
    Dataset, Error, Host, Indexed, IntoDataset, LoaderBuilder, Order, Result, Sample, State, Target,
};

/// Starts to build a loader over `dataset`, as [`Loader::builder`] does.
///
/// It also serves where `Loader` is your own alias, such as `type Loader = pinfeed::Loader<Pet, Tch>`.
pub fn loader<D: IntoDataset>(dataset: D) -> LoaderBuilder<D::Item> {
    let dataset = Arc::new(dataset.into_dataset());
    let source = Indexed {
        catalogue: dataset.clone(),
        samples: dataset.len(),
        warnings: dataset.data_warnings(),
        shuffle: false,
        order: None,
        rank: 0,
        world: 1,
        allow_uneven: false,
        read_ahead: true,
        resume: None,
    };
    LoaderBuilder::new(Pipeline::new(move |index| dataset.get(index)), source)
}

// The parameters here are arbitrary. They let `Loader::builder` be called without naming any.
impl Loader<i64, Host> {
    /// Starts to build a loader over `dataset`, whatever its samples and for any backend.
    pub fn builder<D: IntoDataset>(dataset: D) -> LoaderBuilder<D::Item> {
        loader(dataset)
    }
}

impl<T: Send + 'static> LoaderBuilder<T> {
    /// Whether each epoch has a new random order. The default is the data set's own order.
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.source.shuffle = shuffle;
        self
    }

    /// Another order than a plain shuffle: PyTorch's `sampler` and `batch_sampler`.
    #[doc(alias("sampler", "batch_sampler"))]
    pub fn order(mut self, order: Order) -> Self {
        self.source.order = Some(order);
        self
    }

    /// Whether the data set is told which samples come next, through [`Dataset::will_need`]. It is by default.
    pub fn read_ahead(mut self, read_ahead: bool) -> Self {
        self.source.read_ahead = read_ahead;
        self
    }

    /// Whether to upload the data set's arrays to each GPU once, and make every batch there. A step then sends
    /// a few bytes a sample, and the batches are the same as without it.
    ///
    /// Rows may be passed on as they are or cast. Pictures may be cropped, padded with black, flipped and
    /// normalised, and any other transform is an error. So is data that is too large for the device, at `build`.
    /// On the CPU the same rules hold, and the arrays stay in ordinary memory.
    pub fn resident(mut self, resident: bool) -> Self {
        self.options.is_resident = resident;
        self
    }

    /// Goes on from a saved [`Loader::state`], without reading the samples before it. `None` starts afresh.
    ///
    /// The numbers of ranks and workers may differ, and any one rank's state serves all. `build`
    /// refuses a state from other data, another order or another seed; with no seed set, it takes the state's.
    #[doc(alias = "load_state_dict")]
    pub fn resume(mut self, state: impl Into<Option<State>>) -> Self {
        self.source.resume = state.into();
        self
    }

    /// Starts the workers, which begin on the first batches at once.
    ///
    /// `target` is [`Host`] or `Tch::new(device)`, or a `Vec` of them for one batch a
    /// device at each step.
    pub fn build<B: Target>(self, target: B) -> Result<Loader<T, B>>
    where
        T: Sample,
    {
        let Self { pipeline, mut options, source } = self;
        let devices = target.backends().len();
        options.check(devices)?;
        let seed = *options.seed.get_or_insert(source.resume.as_ref().map_or(0, |state| state.identity.seed));
        let dealer = source.dealer(options.batch_size, options.drop_last, devices)?;
        let order = source.resume.iter().fold(source.order()?, |order, state| {
            order.resumed(state.epoch(), state.position(), &state.regimes)
        });
        let is_by_blocks = order.is_by_blocks();
        let mut schedule = Schedule::new(order, source.samples, seed, dealer);
        let (order, fingerprint) = (schedule.identify()?, source.catalogue.fingerprint());
        let identity = Identity::new(order, seed, source.samples, fingerprint);

        let (mut cursor, faults) = match &source.resume {
            Some(state) => state.check_against(&identity).map(|()| (state.cursor, state.faults))?,
            None => (Cursor::default(), 0),
        };
        if schedule.plan(cursor.epoch)?.is_cut_off_at(cursor.position) {
            cursor = cursor.next_epoch();
        }
        let plan = schedule.plan(cursor.epoch)?;
        let steps = schedule.count_steps(&plan, 0)?;
        schedule.count_steps(&plan, cursor.position)?;

        options.batch_size = plan.own_batch_size().unwrap_or(options.batch_size);
        let step_samples = options.batch_size.saturating_mul(devices);
        let last_epoch = options.last_epoch;
        let facts = SourceFacts { samples: Some(source.samples), fingerprint };
        let mut engine =
            Engine::start(pipeline, options, target.backends(), Some(source.catalogue.clone()), facts)?;
        engine.meter.warnings.add_of_data(source.warnings);
        let to_hint = source.read_ahead.then_some(source.catalogue);
        let read_ahead =
            (engine.workers > 0).then(|| ReadAhead::start(to_hint, step_samples, &mut engine)).transpose()?;
        let read_ahead = read_ahead.map(|read_ahead| read_ahead.planned(is_by_blocks));
        let step_count = Mutex::new(StepCount::new(schedule.unplanned()));
        let order = schedule.order().clone();
        let supply = PlannedSteps::new(schedule, engine.maker.clone(), read_ahead, last_epoch);
        let running = Running::start(engine, supply, cursor, faults, steps);
        Ok(Loader {
            running,
            backends: target.backends().into(),
            identity,
            order,
            step_count,
            sample: Default::default(),
        })
    }
}

impl Indexed {
    fn order(&self) -> Result<Order> {
        match (&self.order, self.shuffle) {
            _ if self.samples == 0 => {
                // Files that were left out are the likely cause.
                let cause = self.warnings.first().map(|warning| format!("; {warning}")).unwrap_or_default();
                Err(Error::argument(format!("the data set is empty, so there is nothing to load{cause}")))
            }
            (Some(_), true) => {
                Err(Error::argument("`shuffle(true)` and `order` each set the order; use one of them"))
            }
            (Some(order), false) => Ok(order.clone()),
            (None, true) => Ok(Order::shuffled()),
            (None, false) => Ok(Order::sequential()),
        }
    }

    fn dealer(&self, batch_size: usize, drop_last: bool, devices: usize) -> Result<Dealer> {
        let Self { rank, world, allow_uneven, .. } = *self;
        if rank >= world {
            return Err(Error::argument(format!(
                "rank {rank} is not in a world of {world}; ranks count from 0"
            )));
        }
        let seats = world
            .checked_mul(devices)
            .ok_or_else(|| Error::argument(format!("a world of {world} is too large")))?;
        let own_seats = (rank * devices) as u64..((rank + 1) * devices) as u64;
        Ok(Dealer { batch_size: batch_size as u64, seats: seats as u64, own_seats, drop_last, allow_uneven })
    }
}

//! Keeping the lanes at work on the pool, and putting their rows into steps.
//!
//! Row `p` of an epoch is lane `p mod L`'s, and so rank `p mod W`'s. No thread waits here: whoever brings rows, or
//! makes room for a step, deals as far as it can.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use pinfeed_batch::internal::Run;

use super::runner::{Made, News, Runner, is_last};
use super::state::{Bookmark, LaneState};
use crate::lanes::{Open, Origin, Padding, Setting};
use crate::make::{BatchItems, Maker, OfLanes, Pending};
use crate::pool::{Cancellation, RowTask, TaskKind, Worker};
use crate::{Error, Result};

/// The least that a lane makes ahead. It goes on once half of them are taken.
const ROWS_AHEAD: usize = 16;

/// The pool serves every batch before a turn from here on.
const FIRST_TURN: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub(super) struct Seats {
    pub rank: u64,
    pub world: u64,
    pub batch_size: usize,
    pub devices: usize,
    /// Whether every device needs a batch at every step.
    pub is_lockstep: bool,
}

impl Seats {
    /// The rows in a step of all ranks.
    pub fn full_step(&self) -> u64 {
        self.world * (self.batch_size * self.devices) as u64
    }
}

/// A step that has rows for this rank, or with no batches the end of an epoch.
pub(super) struct Dealt {
    /// The first row of its step, or `END`.
    pub row: u64,
    pub batches: Vec<Pending>,
    pub news: Vec<News>,
}

/// After every row, and within an i64.
pub(super) const END: u64 = i64::MAX as u64;

/// A dealer, whatever its rows.
pub(super) trait Dealing: Send + Sync {
    /// Drops all that has been made, and goes on from `state`.
    fn seek(self: Arc<Self>, state: &LaneState);

    fn fill(self: Arc<Self>, depth: usize);

    /// The `row` of the oldest that has been dealt, or `None` if the deadline passes first.
    fn peek(&self, deadline: Option<Instant>) -> Option<Result<u64>>;

    fn pop(&self) -> Option<Dealt>;

    /// Starts a step that has no rows for this rank.
    fn pad(&self, epoch: u64, row: u64) -> Result<Vec<Pending>>;
}

pub(super) struct Dealer<T> {
    open: Open<T>,
    padding: Option<Padding<T>>,
    setting: Arc<Setting>,
    seats: Seats,
    maker: Maker,
    table: Mutex<Table<T>>,
    has_dealt: Condvar,
}

struct Table<T> {
    /// Counts the times that the lanes were replaced.
    generation: u64,
    turns: u64,
    epoch: u64,
    /// This rank's, in order. There are none between epochs, and after an error.
    lanes: Vec<Queue<T>>,
    live_lanes: usize,
    has_failed: bool,
    /// The first row of the step that is being dealt, the next row to deal, and what the step has so far.
    step: u64,
    row: u64,
    rows: Vec<(u64, T, Option<Origin>)>,
    news: Vec<News>,
    dealt: VecDeque<Result<Dealt>>,
    depth: usize,
}

struct Queue<T> {
    /// `None` while it is on the pool, and after its last row.
    runner: Option<Runner<T>>,
    made: VecDeque<Made<T>>,
    not_before: u64,
}

impl<T: Send + 'static> Dealer<T> {
    pub fn new(
        open: Open<T>,
        padding: Option<Padding<T>>,
        setting: Setting,
        seats: Seats,
        maker: Maker,
    ) -> Self {
        let (generation, turns, epoch, lanes, live_lanes, has_failed) = Default::default();
        let (step, row, rows, news, dealt, depth) = Default::default();
        let table = Table {
            generation,
            turns,
            epoch,
            lanes,
            live_lanes,
            has_failed,
            step,
            row,
            rows,
            news,
            dealt,
            depth,
        };
        Self {
            open,
            padding,
            setting: setting.into(),
            seats,
            maker,
            table: table.into(),
            has_dealt: Condvar::new(),
        }
    }

    fn begin(
        self: &Arc<Self>,
        table: &mut Table<T>,
        epoch: u64,
        row: u64,
        at: impl Fn(u64) -> Arc<Bookmark>,
    ) {
        let (Seats { rank, world, .. }, ingredients) = (self.seats, self.setting.weights[0].len());
        let queue = |lane| {
            let (start, seed) = (at(lane), self.maker.factory.seed);
            let not_before = start.not_before;
            let runner =
                (not_before != Bookmark::NEVER).then(|| Runner::new(lane, seed, epoch, start, ingredients));
            Queue { runner, made: VecDeque::new(), not_before }
        };
        table.lanes = (rank..self.setting.lanes).step_by(world as usize).map(queue).collect();
        table.live_lanes = table.lanes.iter().filter(|lane| lane.runner.is_some()).count();
        (table.generation, table.epoch, table.step) = (table.generation + 1, epoch, row);
        table.row = row + (rank + world - row % world) % world;
        let (first, count) = (self.place_of(table.row), table.lanes.len());
        (0..count).for_each(|later| self.keep_busy(table, (first + later) % count));
    }

    /// That of the row's lane among this rank's.
    fn place_of(&self, row: u64) -> usize {
        (row % self.setting.lanes / self.seats.world) as usize
    }

    fn keep_busy(self: &Arc<Self>, table: &mut Table<T>, place: usize) {
        let each_step = (self.seats.batch_size * self.seats.devices).div_ceil(table.lanes.len());
        let (ahead, lane) = (ROWS_AHEAD.max(2 * each_step), &mut table.lanes[place]);
        let Some(runner) = lane.runner.take_if(|_| lane.made.len() <= ahead / 2) else { return };
        let (most, generation) = (ahead - lane.made.len(), table.generation);
        let turn = Turn { dealer: self.clone(), runner: Mutex::new(runner), place, most, generation };
        table.turns += 1;
        self.maker.factory.pool.push(FIRST_TURN + table.turns, 1, Cancellation::default(), Box::new(turn));
    }

    fn deal(self: &Arc<Self>, table: &mut Table<T>) {
        while table.dealt.len() < table.depth && !table.has_failed {
            if table.lanes.is_empty() {
                self.begin(table, table.epoch.wrapping_add(1), 0, |_| Arc::default());
            }
            let Some(dealt) = self.next_step(table).transpose() else { return };
            table.has_failed = dealt.is_err();
            table.dealt.push_back(dealt);
            self.has_dealt.notify_all();
        }
    }

    /// `None` if a lane has not yet made its row.
    fn next_step(self: &Arc<Self>, table: &mut Table<T>) -> Result<Option<Dealt>> {
        loop {
            let (first, end) = (table.step, table.step + self.seats.full_step());
            while table.row < end && table.live_lanes > 0 {
                let (place, row) = (self.place_of(table.row), table.row);
                let lane = &mut table.lanes[place];
                if row >= lane.not_before {
                    let Some((made, news)) = lane.made.pop_front().transpose()? else { return Ok(None) };
                    table.news.push(news);
                    match made {
                        Some((value, origin)) => table.rows.push((row, value, Some(origin))),
                        None => (lane.not_before, table.live_lanes) = (Bookmark::NEVER, table.live_lanes - 1),
                    }
                    self.keep_busy(table, place);
                }
                table.row += self.seats.world;
            }
            table.step = end;
            if !table.rows.is_empty() {
                let batches = self.start(table.epoch, first, std::mem::take(&mut table.rows))?;
                return Ok(Some(Dealt { row: first, batches, news: std::mem::take(&mut table.news) }));
            }
            if table.live_lanes == 0 {
                table.lanes.clear();
                return Ok(Some(Dealt {
                    row: END,
                    batches: Vec::new(),
                    news: std::mem::take(&mut table.news),
                }));
            }
        }
    }

    /// Shares the rows of the step that starts at `first` between the devices.
    fn start(&self, epoch: u64, first: u64, mut rows: Vec<(u64, T, Option<Origin>)>) -> Result<Vec<Pending>> {
        let Seats { rank, devices, is_lockstep, .. } = self.seats;
        while is_lockstep && rows.len() < devices {
            let padding = self.padding.as_ref().ok_or_else(|| {
                Error::argument(
                    "this rank's lanes have run out before its steps, and the stream has no padding; \
                     use `repeat`, `padded_with`, or fewer `steps`",
                )
            })?;
            rows.push((first + rank, padding(), None));
        }
        let (count, mut rows) = (rows.len(), rows.into_iter());
        let batch = |device| {
            let own = rows.by_ref().take(count / devices + usize::from(device < count % devices));
            let (items, origins): (Vec<_>, Vec<_>) =
                own.map(|(row, value, origin)| ((row as usize, value), origin)).unzip();
            let setting = self.setting.clone();
            let name = Box::new(move |row: usize| setting.name(origins[row].as_ref()?));
            BatchItems::given(items[0].0 as u64, items.into_iter(), Some(OfLanes { epoch, name }))
        };
        Ok(self.maker.start_step((0..devices.min(count)).map(batch).collect::<Result<Vec<_>>>()?))
    }
}

impl<T: Send + 'static> Dealing for Dealer<T> {
    fn seek(self: Arc<Self>, state: &LaneState) {
        let table = &mut *self.table.lock();
        (table.rows, table.news, table.dealt, table.has_failed) = Default::default();
        self.begin(table, state.epoch, state.row, |lane| state.at[&lane].clone());
    }

    fn fill(self: Arc<Self>, depth: usize) {
        let table = &mut *self.table.lock();
        table.depth = table.depth.max(depth);
        self.deal(table);
    }

    fn peek(&self, deadline: Option<Instant>) -> Option<Result<u64>> {
        let (mut table, is_empty) = (self.table.lock(), |table: &mut Table<T>| table.dealt.is_empty());
        match deadline {
            Some(deadline) => _ = self.has_dealt.wait_while_until(&mut table, is_empty, deadline),
            None => self.has_dealt.wait_while(&mut table, is_empty),
        }
        match table.dealt.front()? {
            Ok(dealt) => Some(Ok(dealt.row)),
            Err(_) => table.dealt.pop_front()?.err().map(Err),
        }
    }

    fn pop(&self) -> Option<Dealt> {
        let mut table = self.table.lock();
        table.depth = table.depth.saturating_sub(1);
        table.dealt.pop_front()?.ok()
    }

    fn pad(&self, epoch: u64, row: u64) -> Result<Vec<Pending>> {
        self.start(epoch, row, Vec::new())
    }
}

/// One lane's turn on a worker.
struct Turn<T> {
    dealer: Arc<Dealer<T>>,
    runner: Mutex<Runner<T>>,
    place: usize,
    most: usize,
    generation: u64,
}

impl<T: Send + 'static> RowTask for Turn<T> {
    fn kind(&self) -> TaskKind {
        TaskKind::Load
    }

    // The work is done in `finish`, which owns the task and is not timed as a sample.
    fn run(&self, _: &mut Run, _: &mut Worker) {}

    fn finish(self: Box<Self>, worker: &mut Worker) {
        let Self { dealer, runner, place, most, generation } = *self;
        let mut runner = runner.into_inner();
        let made = runner.take_turn(&dealer.open, &dealer.setting, most, worker);
        let runner = (!made.last().is_some_and(is_last)).then_some(runner);
        let table = &mut *dealer.table.lock();
        if table.generation == generation {
            table.lanes[place].runner = runner;
            table.lanes[place].made.extend(made);
            dealer.keep_busy(table, place);
            dealer.deal(table);
        }
    }
}

//! The pool's runtime under shuttle, and the hand-off of batches checked over many interleavings.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Instant;

pub(super) use shuttle::sync::atomic::{AtomicU64, AtomicUsize};
use shuttle::thread::JoinHandle;

use super::{Pool, Threads, Worker};
use crate::batch::{Factory, Pending, Pipeline, Rows};
use crate::order::{Cursor, Dealer, Schedule};
use crate::os::{self, CpuTimes};
use crate::report::Meter;
use crate::ring::{HostRing, Ring};
use crate::{Backend, BoxError, Context, Host, OnFault, Order, Padded, Sample};

pub(super) struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> shuttle::sync::MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

// Shuttle runs all its threads on the test's own, so they share this.
thread_local!(static TASKS: RefCell<Vec<JoinHandle<()>>> = const { RefCell::new(Vec::new()) });

pub(super) struct Runtime;

impl Runtime {
    pub fn start(_: usize, _: &mut Threads) -> Result<Self, BoxError> {
        Ok(Self)
    }

    pub fn spawn(&self, task: impl FnOnce(bool) + Send + 'static) {
        let task = shuttle::thread::spawn(|| task(false));
        TASKS.with_borrow_mut(|tasks| tasks.push(task));
    }

    pub fn cpu_times(&self) -> CpuTimes {
        os::cpu_times([os::thread_id()])
    }
}

const BATCHES: u64 = 3;
const ROWS: u64 = 3;

/// Starts the batches on three workers, does `meanwhile`, and waits until every worker is idle.
fn run<S: Sample>(
    sample: fn(i64) -> S,
    meanwhile: impl FnOnce(&Pool),
) -> (Arc<Factory<S, HostRing>>, Vec<Pending<HostRing>>) {
    let meter = Arc::new(Meter::new(None));
    let pool =
        Pool::new(3, &mut Threads::default(), |number| Worker::new(number, Context::new(0), meter.clone()))
            .unwrap();
    let pipeline = Pipeline::new(move |_, index| {
        shuttle::thread::sleep(Default::default());
        Ok(sample(index as i64))
    });
    let rings = vec![Host.open(3).unwrap()];
    let factory = Arc::new(Factory {
        pipeline,
        catalogue: None,
        seed: 0,
        on_fault: OnFault::Fail,
        retries: 0,
        max_pixels: None,
        pool,
        rings,
        started: 0.into(),
    });
    let dealer =
        Dealer { batch_size: ROWS, seats: 1, own_seats: 0..1, drop_last: false, allow_uneven: false };
    let plan = Schedule::new(Order::sequential(), 9, 0, dealer).step(Cursor::default()).unwrap().plan;
    let start = |batch| {
        factory.start(Rows::Planned { plan: plan.clone(), positions: batch * ROWS..(batch + 1) * ROWS }, 0)
    };
    let batches = (0..BATCHES).map(start).collect();
    meanwhile(&factory.pool);
    while let Some(task) = TASKS.with_borrow_mut(Vec::pop) {
        task.join().unwrap();
    }
    (factory, batches)
}

/// The first column of each batch that was finished.
fn finished<S: Sample>(sample: fn(i64) -> S, meanwhile: impl FnOnce(&Pool)) -> Vec<Option<Vec<i64>>> {
    let (factory, batches) = run(sample, meanwhile);
    let first_column = |batch: &Pending<HostRing>| {
        let filled = batch.wait(Some(Instant::now())).expect("idle workers have left a batch unmade").ok()?;
        Some(Host::tensor::<i64>(factory.rings[0].deliver(filled.ticket).unwrap().remove(0)).to_vec())
    };
    batches.iter().map(first_column).collect()
}

fn expected() -> Vec<Option<Vec<i64>>> {
    vec![Some(vec![0, 1, 2]), Some(vec![3, 4, 5]), Some(vec![6, 7, 8])]
}

fn check(test: impl Fn() + Send + Sync + 'static) {
    let mut config = shuttle::Config::new();
    (config.stack_size, config.silence_warnings) = (1 << 20, true);
    shuttle::Runner::new(shuttle::scheduler::RandomScheduler::new_from_seed(1, 3000), config).run(test);
}

#[test]
fn every_batch_is_handed_over_whole_in_any_interleaving() {
    check(|| assert_eq!(finished(|index| index, |_| {}), expected()));
}

#[test]
fn a_second_pass_is_never_lost_in_any_interleaving() {
    check(|| assert_eq!(finished(|index| Padded::new(vec![index], -1), |_| {}), expected()));
}

#[test]
fn closing_at_any_moment_leaves_no_batch_half_made_or_waited_for() {
    check(|| {
        for (batch, whole) in finished(|index| index, Pool::close).into_iter().zip(expected()) {
            assert!(batch.is_none() || batch == whole);
        }
    });
}

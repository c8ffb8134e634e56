//! The hand-off of batches, checked over many interleavings. A lost wake-up shows as a deadlock.

use std::sync::Arc;

use pinfeed_batch::internal::{RowCells, Run};
use shuttle::sync::mpsc::{self, Receiver, Sender};

use super::runtime::LOCKS_TAKEN;
use super::{Cancellation, Pool, RowTask, TaskKind, Threads, Worker};
use crate::Context;
use crate::meter::{Meter, Stopwatch};

/// Counts the visits to each row, and queues itself again until it has had all its rounds.
struct Visits {
    pool: Arc<Pool>,
    turn: u64,
    rows: usize,
    rounds_left: usize,
    visits: RowCells<usize>,
    done: Sender<Vec<usize>>,
}

impl Visits {
    fn queue(self) {
        self.pool.clone().push(self.turn, self.rows, Cancellation::default(), Box::new(self));
    }
}

impl RowTask for Visits {
    fn kind(&self) -> TaskKind {
        [TaskKind::Write, TaskKind::Load][self.rounds_left % 2]
    }

    fn run(&self, run: &mut Run, worker: &mut Worker) {
        for row in run.rows() {
            shuttle::thread::sleep(Default::default());
            *self.visits.get(run, row) += 1;
        }
        // Runs stay short, whatever the machine's speed.
        worker.forget_pace();
    }

    fn finish(self: Box<Self>, _: &mut Worker) {
        let visits: Vec<_> = self.visits.into_values().collect();
        match self.rounds_left {
            1 => drop(self.done.send(visits)),
            left => {
                Self { rounds_left: left - 1, visits: RowCells::new(visits.into_iter()).unwrap(), ..*self }
                    .queue()
            }
        }
    }
}

/// Starts `batches` of `rows` on a new pool, and gives their outcomes.
fn start(workers: usize, batches: u64, rows: usize, rounds: usize) -> (Arc<Pool>, Vec<Receiver<Vec<usize>>>) {
    let (pool, meter) = (Pool::new(workers), Arc::new(Meter::new(workers, None, true)));
    let prepare = move |number| (Worker::new(Context::new(0), Stopwatch::new(meter.clone(), number)), ());
    pool.start(workers, &mut Threads::default(), prepare).unwrap();
    let start = |turn| {
        let ((done, outcome), visits) = (mpsc::channel(), RowCells::new((0..rows).map(|_| 0)).unwrap());
        Visits { pool: pool.clone(), turn, rows, rounds_left: rounds, visits, done }.queue();
        outcome
    };
    let outcomes = (0..batches).map(start).collect();
    (pool, outcomes)
}

fn check(interleavings: usize, test: impl Fn() + Send + Sync + 'static) {
    let mut config = shuttle::Config::new();
    (config.stack_size, config.silence_warnings) = (1 << 18, true);
    shuttle::Runner::new(shuttle::scheduler::RandomScheduler::new_from_seed(1, interleavings), config)
        .run(test);
}

#[test]
fn every_row_of_every_round_is_done_once_in_any_interleaving() {
    for (workers, batches, rounds) in [(3, 3, 1), (3, 3, 2), (1, 9, 3)] {
        check(2000, move || {
            let (pool, outcomes) = start(workers, batches, 3, rounds);
            assert!(outcomes.iter().all(|outcome| outcome.recv().unwrap() == [rounds; 3]));
            assert!(pool.cpu_times().is_some() == cfg!(target_os = "linux"));
            pool.close();
        });
    }
}

#[test]
fn closing_at_any_moment_leaves_no_batch_half_made_or_waited_for() {
    check(3000, || {
        let (pool, outcomes) = start(3, 3, 3, 2);
        pool.close();
        assert!(outcomes.iter().filter_map(|outcome| outcome.recv().ok()).all(|visits| visits == [2; 3]));
    });
}

#[test]
fn more_workers_than_rows_take_three_locks_a_batch_and_none_for_a_sample() {
    const BATCHES: u64 = 20;
    check(3, || {
        LOCKS_TAKEN.set(0);
        let (pool, outcomes) = start(192, BATCHES, 128, 1);
        assert!(outcomes.iter().all(|outcome| outcome.recv().is_ok()));
        // Starting the threads takes one more.
        assert_eq!(LOCKS_TAKEN.get(), 3 * BATCHES as usize + 1);
        pool.close();
    });
}

//! The queue of tasks, and the workers' loop over it.
//!
//! The task at the front lies in one of a fixed set of places, where workers claim its rows without the
//! queue's lock. That is taken three times a task: to add it, to move on from it, and to free its place.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pinfeed_batch::internal::{Claims, Run};

use super::runtime::{self, AtomicBool, AtomicUsize, Mutex, Runtime};
use super::sleep::Sleepers;
use super::{Cancellation, RowTask, TaskKind, Threads, Worker};
use crate::os::CpuTimes;
use crate::panic::catch;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Pool {
    queue: Mutex<Queue>,
    places: Box<[Claims<Queued>]>,
    /// Twice the place of the task at the front, plus its kind.
    front: AtomicUsize,
    sleepers: Sleepers,
    is_closed: AtomicBool,
}

struct Queue {
    /// The tasks that have rows left to claim, by their batch's turn in the loop.
    tasks: BTreeMap<u64, Entry>,
    free_places: Vec<usize>,
    /// `None` in a pool that works on its caller's thread, and in a closed one.
    runtime: Option<Runtime>,
}

enum Entry {
    Waiting {
        task: Option<Queued>,
        rows: usize,
    },
    /// As in [`Pool::front`].
    Placed(usize),
}

struct Queued {
    task: Box<dyn RowTask>,
    turn: u64,
    cancellation: Cancellation,
}

impl Pool {
    /// A pool for `workers` threads, which [`start`](Self::start) starts.
    pub fn new(workers: usize) -> Arc<Self> {
        // Each worker may be finishing a task of its own. The rest are for those that an older batch overtakes.
        let places = 2 * workers + 2;
        Arc::new(Self {
            queue: Mutex::new(Queue {
                tasks: BTreeMap::new(),
                free_places: (0..places).rev().collect(),
                runtime: None,
            }),
            places: (0..places).map(|_| Claims::default()).collect(),
            front: AtomicUsize::new(0),
            sleepers: Sleepers::new(workers),
            is_closed: AtomicBool::new(false),
        })
    }

    /// Starts `count` threads. Each calls `prepare` with its number, and keeps the result until it ends.
    pub fn start<G>(
        self: &Arc<Self>,
        count: usize,
        threads: &mut Threads,
        prepare: impl Fn(usize) -> (Worker, G) + Send + Sync + 'static,
    ) -> Result<()> {
        let pool = Arc::downgrade(self);
        let serve = move |number| {
            let (Some(pool), (mut worker, _prepared)) = (pool.upgrade(), prepare(number)) else { return };
            pool.serve(number, &mut worker);
            // Its scratch space holds values of the user's, whose drop may panic.
            let _ = catch(|| drop(worker));
        };
        let runtime = Runtime::start(count, threads, serve).map_err(|cause| {
            Error::new(ErrorKind::Device, format!("cannot start {count} workers: {cause}"))
        })?;
        self.queue.lock().runtime = Some(runtime);
        Ok(())
    }

    /// Queues a task over `rows` rows of the batch whose place in the loop is `turn`. A batch has one at a time.
    pub fn push(&self, turn: u64, rows: usize, cancellation: Cancellation, task: Box<dyn RowTask>) {
        let entry = Entry::Waiting { task: Some(Queued { task, turn, cancellation }), rows };
        let refused =
            self.change(|queue| if self.is_closed() { Some(entry) } else { queue.tasks.insert(turn, entry) });
        drop(refused);
    }

    /// Works until no rows are left to claim.
    pub fn work(&self, worker: &mut Worker) {
        loop {
            let front = self.front.load(Acquire);
            if self.places[front / 2].unclaimed() == 0 {
                return;
            }
            let kind = [TaskKind::Load, TaskKind::Write][front % 2];
            let len = worker.run_len(kind);
            if let Some(queued) =
                self.places[front / 2].work(len, |queued, run| self.run(queued, run, front, worker))
            {
                self.finish(queued, front / 2, worker);
            }
        }
    }

    /// Wakes up to `count` idle workers, to help with any parallel work that a closure has started.
    pub fn offer_help(&self, count: usize) {
        self.sleepers.wake(count);
    }

    /// Drops what is queued, and lets the threads end once they have finished their samples.
    pub fn close(&self) {
        let mut queue = self.queue.lock();
        self.is_closed.store(true, Relaxed);
        let leftovers = (std::mem::take(&mut queue.tasks), queue.runtime.take());
        drop(queue);
        self.sleepers.announce(usize::MAX);
        drop(leftovers);
        self.places.iter().for_each(|place| drop(place.work(usize::MAX, |_, _| usize::MAX)));
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// Those of its threads.
    pub fn cpu_times(&self) -> Option<CpuTimes> {
        let threads = self.queue.lock().runtime.as_ref()?.thread_ids();
        crate::os::cpu_times(threads)
    }

    fn serve(&self, number: usize, worker: &mut Worker) {
        while !self.is_closed() {
            self.work(worker);
            let is_needed = || self.has_rows() || self.is_closed();
            if !runtime::linger(is_needed) {
                self.sleepers.sleep(number, is_needed);
            }
        }
    }

    /// Does one run of the task that was at `front`, and gives the length of the next, or 0 to leave the task.
    fn run(&self, queued: &Queued, run: &mut Run, front: usize, worker: &mut Worker) -> usize {
        if run.is_last() {
            self.change(|_| ());
        } else if self.sleepers.any() && self.has_rows() {
            // Each wakes two more, so that the loop's thread never pays for waking them all.
            self.sleepers.wake(2);
        }
        let Queued { task, turn, cancellation } = queued;
        // A task catches panics in the user's code itself, to name the sample. Any other, as from a `Drop`, is
        // caught here. The task is then dropped unfinished, which the loop sees as an error.
        if worker
            .time_run(task.kind(), *turn, run.rows().len(), |worker| catch(|| task.run(run, worker)))
            .is_err()
        {
            cancellation.cancel();
        }
        if cancellation.is_cancelled() {
            // Rows that were passed over took no time, which says nothing of the next batch's.
            worker.forget_pace();
            return usize::MAX;
        }
        // An older batch can join the queue with its second task, and then goes first.
        if self.front.load(Relaxed) == front { worker.run_len(task.kind()) } else { 0 }
    }

    fn finish(&self, Queued { task, turn, cancellation }: Queued, place: usize, worker: &mut Worker) {
        self.change(|queue| {
            queue.tasks.remove(&turn);
            queue.free_places.push(place);
        });
        // Closing claims rows without doing them.
        let is_whole = !cancellation.is_cancelled() && !self.is_closed();
        let _ = catch(|| if is_whole { task.finish(worker) } else { drop(task) });
    }

    /// Changes the queue, and then brings its oldest task to the front.
    fn change<T>(&self, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = self.queue.lock();
        let result = change(&mut queue);
        let Queue { tasks, free_places, .. } = &mut *queue;
        while let Some(first) = tasks.first_entry()
            && matches!(*first.get(), Entry::Placed(front) if self.places[front / 2].unclaimed() == 0)
        {
            first.remove();
        }
        let front = tasks.values_mut().find_map(|entry| self.place(entry, free_places));
        if let Some(front) = front.filter(|&front| front != self.front.load(Relaxed)) {
            self.front.store(front, Release);
        }
        drop(queue);
        if front.is_some() {
            self.sleepers.announce(1);
        }
        result
    }

    /// Where workers find the task, unless it has no rows left or there is no place for it.
    fn place(&self, entry: &mut Entry, free_places: &mut Vec<usize>) -> Option<usize> {
        match entry {
            Entry::Placed(front) => (self.places[*front / 2].unclaimed() > 0).then_some(*front),
            Entry::Waiting { task, rows } => {
                let (place, task) = (free_places.pop()?, task.take()?);
                let front = 2 * place + task.task.kind() as usize;
                self.places[place].offer(task, *rows);
                *entry = Entry::Placed(front);
                Some(front)
            }
        }
    }

    fn has_rows(&self) -> bool {
        self.places[self.front.load(Acquire) / 2].unclaimed() > 0
    }
}

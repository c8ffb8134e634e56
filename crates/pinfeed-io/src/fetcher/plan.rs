//! The ranges that are planned, under way or waiting to be taken, and the memory that they hold.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use pinfeed_core::internal::Outlook;

use super::job::{Fetched, Job, Origin, WHOLE};

/// Ranges this near are one request, as a tar's members are across their headers, up to this length.
const LARGEST_GAP: u64 = 4096;
const LARGEST_JOINED: u64 = 1 << 20;

/// What a whole file is taken to need, until some have been read.
const FIRST_GUESS: u64 = 1 << 20;

/// An origin's id, and where the range starts.
type Key = (u128, u64);

pub struct Plan {
    entries: BTreeMap<Key, Entry>,
    /// In the order of their first steps. Some have been started or dropped meanwhile.
    waiting: VecDeque<Key>,
    by_step: VecDeque<(u64, Key)>,
    budget: u64,
    held: u64,
    typical_file: u64,
    /// How often a worker found its range not started: for want of room, and for want of a thread.
    pub found_waiting: [u64; 2],
}

struct Entry {
    origin: Arc<dyn Origin>,
    end: u64,
    last_step: u64,
    /// The bytes that were planned and have not been taken.
    untaken: u64,
    /// Once it is started, with the bytes that it counts for.
    task: Option<(Arc<Task>, u64)>,
}

impl Plan {
    pub fn new(budget: u64) -> Self {
        let (entries, waiting, by_step) = Default::default();
        Self { entries, waiting, by_step, budget, held: 0, typical_file: FIRST_GUESS, found_waiting: [0; 2] }
    }

    pub fn held(&self) -> u64 {
        self.held
    }

    pub fn budget(&self) -> u64 {
        self.budget
    }

    /// A range that `is_at_hand` is left to the first worker that needs it.
    pub fn add(&mut self, origin: &Arc<dyn Origin>, range: Range<u64>, step: u64, is_at_hand: bool) {
        let id = origin.id();
        let key = self
            .holding(id, &range)
            .or_else(|| self.joining(id, &range).filter(|_| origin.may_join()))
            .unwrap_or((id, range.start));
        let entry = self.entries.entry(key).or_insert_with(|| {
            self.waiting.extend((!is_at_hand).then_some(key));
            Entry { origin: origin.clone(), end: range.end, last_step: 0, untaken: 0, task: None }
        });
        if entry.task.is_none() {
            entry.end = entry.end.max(range.end);
        }
        entry.untaken += weight(&range);
        if std::mem::replace(&mut entry.last_step, step) != step {
            self.by_step.push_back((step, key));
        }
    }

    fn holding(&self, id: u128, range: &Range<u64>) -> Option<Key> {
        let (key, entry) = self.entries.range((id, 0)..=(id, range.start)).next_back()?;
        (range.end <= entry.end).then_some(*key)
    }

    /// The range that was planned last, if `range` may be added to it.
    fn joining(&self, id: u128, range: &Range<u64>) -> Option<Key> {
        let key = self.waiting.back().filter(|key| key.0 == id)?;
        let Entry { end, task: None, .. } = self.entries.get(key)? else { return None };
        let follows = range.start.checked_sub(*end).is_some_and(|gap| gap <= LARGEST_GAP);
        (follows && range.end - key.1 <= LARGEST_JOINED).then_some(*key)
    }

    pub fn can_start(&mut self) -> bool {
        while let Some(key) = self.waiting.front() {
            match self.entries.get(key) {
                Some(Entry { end, task: None, .. }) => return self.has_room(&(key.1..*end)),
                _ => drop(self.waiting.pop_front()),
            }
        }
        false
    }

    fn has_room(&self, range: &Range<u64>) -> bool {
        self.held.saturating_add(self.needed_for(range)) <= self.budget
    }

    fn needed_for(&self, range: &Range<u64>) -> u64 {
        if *range == WHOLE { self.typical_file } else { range.end - range.start }
    }

    pub fn start_next(&mut self) -> Option<Arc<Task>> {
        let key = self.can_start().then(|| self.waiting.pop_front())??;
        self.start(key)
    }

    fn start(&mut self, key: Key) -> Option<Arc<Task>> {
        let range = key.1..self.entries.get(&key)?.end;
        let (needed, entry) = (self.needed_for(&range), self.entries.get_mut(&key)?);
        let (origin, outcome, is_dropped) = (entry.origin.clone(), OnceLock::new(), AtomicBool::new(false));
        self.held += needed;
        Some(entry.task.insert((Arc::new(Task { origin, range, outcome, is_dropped }), needed)).0.clone())
    }

    /// The task that reads `range`, if it is planned, and whether the caller has to run it.
    pub fn claim(&mut self, id: u128, range: &Range<u64>) -> Option<(Arc<Task>, bool)> {
        let key = self.holding(id, range)?;
        if let Some((task, _)) = &self.entries[&key].task {
            return Some((task.clone(), false));
        }
        let has_room = self.can_start();
        self.found_waiting[usize::from(has_room)] += u64::from(!self.waiting.is_empty());
        self.start(key).map(|task| (task, true))
    }

    pub fn note_read(&mut self, task: &Arc<Task>, len: u64) {
        if task.range == WHOLE {
            self.typical_file = (15 * self.typical_file + len) / 16;
        }
        if let Some(Entry { task: Some((_, counted)), .. }) = self.entry_of(task) {
            let before = std::mem::replace(counted, len);
            self.held = self.held - before + len;
        }
    }

    /// After a failure the range is forgotten, so that another try reads it anew.
    pub fn note_taken(&mut self, task: &Arc<Task>, range: &Range<u64>, is_good: bool) {
        let Some(entry) = self.entry_of(task) else { return };
        entry.untaken = entry.untaken.saturating_sub(weight(range));
        if entry.untaken == 0 || !is_good {
            self.remove(task.key());
        }
    }

    pub fn drop_past(&mut self, outlook: &Outlook) {
        while let Some(&(step, key)) = self.by_step.front().filter(|(step, _)| outlook.is_past(*step)) {
            self.by_step.pop_front();
            if self.entries.get(&key).is_some_and(|entry| entry.last_step == step) {
                self.remove(key);
            }
        }
    }

    fn entry_of(&mut self, task: &Arc<Task>) -> Option<&mut Entry> {
        let is_its = |entry: &&mut Entry| entry.task.as_ref().is_some_and(|(own, _)| Arc::ptr_eq(own, task));
        self.entries.get_mut(&task.key()).filter(is_its)
    }

    fn remove(&mut self, key: Key) {
        if let Some((task, counted)) = self.entries.remove(&key).and_then(|entry| entry.task) {
            task.is_dropped.store(true, Relaxed);
            self.held -= counted;
        }
    }
}

fn weight(range: &Range<u64>) -> u64 {
    if *range == WHOLE { 1 } else { range.end - range.start }
}

/// One read, which any number of workers may wait for.
pub struct Task {
    origin: Arc<dyn Origin>,
    range: Range<u64>,
    outcome: OnceLock<io::Result<Fetched>>,
    is_dropped: AtomicBool,
}

impl Task {
    fn key(&self) -> Key {
        (self.origin.id(), self.range.start)
    }

    pub fn is_dropped(&self) -> bool {
        self.is_dropped.load(Relaxed)
    }

    /// Gives the bytes that it now holds.
    pub fn run(&self, job: &Job<'_>) -> u64 {
        let outcome = self.outcome.get_or_init(|| self.origin.read(self.range.clone(), job));
        outcome.as_ref().map_or(0, |(bytes, _)| bytes.len() as u64)
    }

    /// `range` is within the task's.
    pub fn wait(&self, range: &Range<u64>) -> io::Result<Fetched> {
        match self.outcome.wait() {
            Ok(whole) if *range == self.range => Ok(whole.clone()),
            Ok((bytes, stamp)) => {
                let [start, end] = [range.start, range.end].map(|at| (at - self.range.start) as usize);
                Ok((bytes.slice(start..end), *stamp))
            }
            Err(error) => Err(error.raw_os_error().map_or_else(
                || io::Error::new(error.kind(), error.to_string()),
                io::Error::from_raw_os_error,
            )),
        }
    }
}

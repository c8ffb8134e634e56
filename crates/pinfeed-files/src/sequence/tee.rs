//! One reading of a sequential file for all lanes that share it.
//!
//! Lanes go at about the same pace, so the latest blocks of records are kept for those that are behind. One that
//! has fallen out of that window starts another reading with a larger one, which other stragglers join. Past the
//! largest it reads for itself, so no lane starts more than a few times.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pinfeed_core::Positions;

const BLOCK_BYTES: usize = 256 << 10;

/// What a file's first window may hold for each lane that shares it, and in all.
const WINDOW_BYTES_A_LANE: f64 = (2 << 20) as f64;
const MAX_WINDOW_BYTES: f64 = (256 << 20) as f64;

/// How many times that the windows of a file's readings hold.
const GROWTH: [usize; 3] = [1, 4, 16];

/// A file's records from its start, each with the bytes that it holds.
pub type RecordReader<T> = Box<dyn Iterator<Item = io::Result<(T, usize)>> + Send>;

/// The readings of one file that are under way.
pub struct Tee<T> {
    open: Box<dyn Fn() -> io::Result<RecordReader<T>> + Send + Sync>,
    readings: Mutex<Vec<Weak<Reading<T>>>>,
}

struct Reading<T> {
    /// It can give the records from this one on. After an error that is none.
    oldest: AtomicU64,
    budget: usize,
    window: Mutex<Window<T>>,
}

struct Window<T> {
    /// `None` at the end.
    records: Option<RecordReader<T>>,
    blocks: VecDeque<Arc<Block<T>>>,
    bytes: usize,
    end: u64,
}

struct Block<T> {
    first: u64,
    records: Vec<T>,
    bytes: usize,
}

impl<T> Block<T> {
    fn end(&self) -> u64 {
        self.first + self.records.len() as u64
    }
}

impl<T: Clone + Send + Sync + 'static> Tee<T> {
    /// `open` starts a reading.
    pub fn new(open: impl Fn() -> io::Result<RecordReader<T>> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { open: Box::new(open), readings: Mutex::default() })
    }

    /// The records at `positions`, with their numbers.
    pub fn read(self: Arc<Self>, positions: Positions) -> impl Iterator<Item = io::Result<(u64, T)>> + Send {
        let budget = ((1.0 / positions.share() - 1.0) * WINDOW_BYTES_A_LANE).min(MAX_WINDOW_BYTES) as usize;
        let (mut next, mut reading, mut block) = (positions.range().start, None, None::<Arc<Block<T>>>);
        std::iter::from_fn(move || {
            loop {
                if let Some(block) = &block
                    && let Some(number) = (next..block.end()).find(|&number| positions.contains(number))
                {
                    next = number + 1;
                    return Some(Ok((number, block.records[(number - block.first) as usize].clone())));
                }
                next = block.take().map_or(next, |block| block.end());
                match self.block_of(next, &mut reading, budget).transpose()? {
                    Ok(found) => block = Some(found),
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }

    /// The block that holds record `number`. The reading that gave it is kept alive in `held`.
    fn block_of(
        &self,
        number: u64,
        held: &mut Option<Arc<Reading<T>>>,
        budget: usize,
    ) -> io::Result<Option<Arc<Block<T>>>> {
        loop {
            let covering = held.take().filter(|reading| reading.oldest.load(Relaxed) <= number);
            let reading = &**held.insert(covering.map_or_else(|| self.nearest(number, budget), Ok)?);
            let mut window = reading.window.lock();
            if reading.oldest.load(Relaxed) > number {
                continue;
            }
            while window.end <= number && window.records.is_some() {
                let extended = window.extend(reading.budget);
                let oldest = window.blocks.front().map_or(0, |block| block.first);
                reading.oldest.store(if extended.is_ok() { oldest } else { u64::MAX }, Relaxed);
                extended?;
            }
            let place = window.blocks.partition_point(|block| block.end() <= number);
            return Ok(window.blocks.get(place).cloned());
        }
    }

    /// The reading that is furthest on and has not passed `number`, or else a new one.
    fn nearest(&self, number: u64, budget: usize) -> io::Result<Arc<Reading<T>>> {
        let mut readings = self.readings.lock();
        readings.retain(|reading| reading.strong_count() > 0);
        let live =
            readings.iter().filter_map(Weak::upgrade).map(|reading| (reading.oldest.load(Relaxed), reading));
        if let Some((_, reading)) =
            live.filter(|(oldest, _)| *oldest <= number).max_by_key(|(oldest, _)| *oldest)
        {
            return Ok(reading);
        }
        let growth = GROWTH.get(readings.len());
        let window = Window { records: Some((self.open)()?), blocks: VecDeque::new(), bytes: 0, end: 0 };
        let budget = budget * growth.unwrap_or(&0);
        let reading = Arc::new(Reading { oldest: AtomicU64::new(0), budget, window: Mutex::new(window) });
        readings.extend(growth.map(|_| Arc::downgrade(&reading)));
        Ok(reading)
    }
}

impl<T> Window<T> {
    /// Reads one more block, and drops the oldest ones that are past the budget.
    fn extend(&mut self, budget: usize) -> io::Result<()> {
        let mut block = Block { first: self.end, records: Vec::new(), bytes: 0 };
        while block.bytes < BLOCK_BYTES
            && let Some(records) = &mut self.records
        {
            match records.next().transpose()? {
                Some((record, bytes)) => {
                    block.records.push(record);
                    block.bytes += bytes + size_of::<T>();
                }
                None => self.records = None,
            }
        }
        while self.bytes > budget
            && let Some(oldest) = self.blocks.pop_front()
        {
            self.bytes -= oldest.bytes;
        }
        (self.end, self.bytes) = (block.end(), self.bytes + block.bytes);
        self.blocks.push_back(block.into());
        Ok(())
    }
}

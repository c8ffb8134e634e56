//! A map from keys to bytes, which workers fill and read without a lock.
//!
//! It only grows, so a value that has been published never moves or changes. One mapping of the
//! budget's size holds everything: two counts, the heads of the hash chains, and then the records in
//! the order in which they came. The system backs a page with memory only once it is written.
//!
//! Zeros are an empty table, and a record is published in one step once it is whole. So processes can share
//! the mapping, and one that dies at any point costs the others only the room that it had reserved.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, iter, slice};

use memmap2::{MmapOptions, MmapRaw};

use super::Key;

/// Larger budgets mean "no limit", and could not be mapped.
const MAX_BYTES: u64 = 1 << 44;

/// The heads take at most this share of the budget.
const HEADS_SHARE: usize = 16;

/// The words before the heads: the bytes that records take, and the tally.
const COUNTS: usize = 2;

/// What comes before each value.
#[derive(Clone, Copy)]
#[repr(C)]
struct Record {
    key: Key,
    /// The offset of the next record in the chain. No record is at 0, which ends a chain.
    next: usize,
    len: usize,
}

pub struct Table {
    memory: MmapRaw,
    /// At least 1. That many `AtomicUsize`s follow the counts, within `memory`.
    chains: usize,
}

impl Table {
    /// The most that a value takes besides its own bytes.
    pub const OVERHEAD: usize = size_of::<Record>() + align_of::<Record>() - 1;

    /// A table of at most `budget` bytes for about `values` values, or `None` if none could fit.
    pub fn new(budget: u64, values: usize) -> io::Result<Option<Self>> {
        Self::in_file(None, budget, values)
    }

    /// The same, in memory from [`share`](super::ranks::share) if there is a `file`. All that share it must
    /// give the same `budget` and `values`.
    pub fn in_file(file: Option<&File>, budget: u64, values: usize) -> io::Result<Option<Self>> {
        let len = usize::try_from(Self::len_for(budget)).map_err(io::Error::other)?;
        let chains = values.max(1).min(len / HEADS_SHARE / size_of::<AtomicUsize>());
        if chains == 0 {
            return Ok(None);
        }
        let memory = match file {
            Some(file) => MmapOptions::new().len(len).map_raw(file)?,
            None => MmapOptions::new().len(len).no_reserve_swap().map_anon()?.into(),
        };
        Ok(Some(Self { memory, chains }))
    }

    /// The length of the mapping.
    pub fn len_for(budget: u64) -> u64 {
        budget.min(MAX_BYTES)
    }

    /// A count that is the owner's to keep, and is shared as the table is.
    pub fn tally(&self) -> &AtomicUsize {
        &self.words()[1]
    }

    pub fn used_bytes(&self) -> usize {
        size_of_val(self.words()) + self.words()[0].load(Ordering::Relaxed)
    }

    pub fn free_bytes(&self) -> usize {
        self.memory.len() - self.used_bytes()
    }

    pub fn get(&self, key: Key) -> Option<&[u8]> {
        self.find(key, self.head(key).load(Ordering::Acquire))
    }

    /// Adds `value`, and says so, unless there is no room or `key` has a value.
    pub fn insert(&self, key: Key, value: &[u8]) -> bool {
        let head = self.head(key);
        let mut next = head.load(Ordering::Acquire);
        if self.find(key, next).is_some() {
            return false;
        }
        let Some(offset) = self.reserve(size_of::<Record>() + value.len()) else { return false };
        // SAFETY: `reserve` gave this thread alone an aligned place for a record and its value.
        let record = unsafe {
            let record = self.memory.as_mut_ptr().add(offset).cast::<Record>();
            record.add(1).cast::<u8>().copy_from_nonoverlapping(value.as_ptr(), value.len());
            record
        };
        loop {
            // SAFETY: no other thread knows the place until the exchange below succeeds.
            unsafe { record.write(Record { key, next, len: value.len() }) };
            match head.compare_exchange(next, offset, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => return true,
                // Another worker met the same content at the same moment, and our place stays unused.
                Err(newer) if self.find(key, newer).is_some() => return false,
                Err(newer) => next = newer,
            }
        }
    }

    /// All keys and values, in no useful order.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &[u8])> {
        self.heads().iter().flat_map(|head| self.chain(head.load(Ordering::Acquire)))
    }

    fn reserve(&self, len: usize) -> Option<usize> {
        let len = len.next_multiple_of(align_of::<Record>());
        let start = size_of_val(self.words());
        let advance = |taken: usize| (len <= self.memory.len() - start - taken).then(|| taken + len);
        Some(start + self.words()[0].fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?)
    }

    fn words(&self) -> &[AtomicUsize] {
        // SAFETY: the mapping is aligned to a page, began as zeros and is 16 times as long as the heads. Its start
        // is used for nothing else, here or in a process that shares it, which runs this program with these sizes.
        unsafe { slice::from_raw_parts(self.memory.as_mut_ptr().cast(), COUNTS + self.chains) }
    }

    fn heads(&self) -> &[AtomicUsize] {
        &self.words()[COUNTS..]
    }

    fn head(&self, key: Key) -> &AtomicUsize {
        &self.heads()[(key.low_bits() % self.chains as u64) as usize]
    }

    fn find(&self, key: Key, first: usize) -> Option<&[u8]> {
        self.chain(first).find_map(|(found, value)| (found == key).then_some(value))
    }

    /// `offset` must have been read from a head, with `Acquire`.
    fn chain(&self, mut offset: usize) -> impl Iterator<Item = (Key, &[u8])> {
        iter::from_fn(move || {
            if offset == 0 {
                return None;
            }
            // SAFETY: a chain holds only records that were whole before they were published, and nothing
            // writes to them afterwards.
            let (record, value) = unsafe {
                let record = self.memory.as_ptr().add(offset).cast::<Record>();
                (record.read(), slice::from_raw_parts(record.add(1).cast(), (*record).len))
            };
            offset = record.next;
            Some((record.key, value))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: usize) -> Key {
        Key::of(&number.to_le_bytes())
    }

    fn value(number: usize) -> Vec<u8> {
        vec![number as u8; number % 50]
    }

    #[test]
    fn racing_threads_publish_each_value_once_and_whole() {
        // Few chains, so that threads meet on them.
        let table = Table::new(1 << 20, 3).unwrap().unwrap();
        let fill = || {
            let insert = |&number: &usize| {
                let is_new = table.insert(key(number), &value(number));
                assert_eq!(table.get(key(number)), Some(&value(number)[..]));
                is_new
            };
            (0..2000).filter(insert).count()
        };
        let inserted: usize = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(fill)).map(|thread| thread.join().unwrap()).iter().sum()
        });
        assert_eq!((inserted, table.iter().count()), (2000, 2000));
    }

    #[test]
    fn a_full_table_keeps_what_it_has_within_its_budget() {
        let table = Table::new(4001, 1000).unwrap().unwrap();
        let kept: Vec<_> = (0..1000).filter(|&number| table.insert(key(number), &value(number))).collect();
        assert!((3950..=4001).contains(&table.used_bytes()));
        assert!((0..1000).all(|number| table.get(key(number)).is_some() == kept.contains(&number)));
    }

    #[test]
    fn a_process_that_dies_in_mid_insert_costs_the_others_only_room() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(4096).unwrap();
        let [dying, other] = [(); 2].map(|()| Table::in_file(Some(&file), 4096, 1).unwrap().unwrap());
        assert!(dying.insert(key(1), &value(1)) && dying.reserve(1000).is_some());
        drop(dying);
        assert!(other.insert(key(2), &value(2)) && other.used_bytes() > 1000);
        assert!(other.iter().map(|(_, value)| value).eq([&value(2), &value(1)]));
    }

    #[test]
    fn no_budget_is_no_table_and_any_budget_is_mapped() {
        assert!(Table::new(0, 10).unwrap().is_none());
        assert!(Table::new(u64::MAX, 10).unwrap().unwrap().insert(key(1), b"value"));
    }
}

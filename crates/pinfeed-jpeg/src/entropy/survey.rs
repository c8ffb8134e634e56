//! Follows the whole scan, to prove it sound and to find where every MCU starts.
//!
//! Nobody knows yet where lanes could start, so they guess. A Huffman decoder that starts at a wrong
//! bit soon falls into step with the true one, and then stays in step. So once the sure walk from the
//! scan's start stands on an MCU that a guessed trail also met, the rest of that trail is sure too.

use std::ops::Range;

use super::{
    Entry, RowStart, SURPLUS, Scan,
    lanes::LANES,
    walk::{GuessedWalk, Walker},
};
use crate::{Error, crop::Crop};

/// Below this many bits, guessing costs more than it saves.
const MIN_GUESSED_BITS: usize = 8 << 10;
/// The most bits guessed at in one go, which bounds the trails' memory.
const MAX_GUESSED_BITS: usize = 2 << 20;

/// The entry of every MCU of the file last surveyed.
#[derive(Default)]
pub struct Survey {
    entries: Vec<Entry>,
    trails: [GuessedWalk; LANES],
    walker: Walker,
    /// What follows the last MCU, if that is much.
    pub spare_bytes: usize,
}

impl Survey {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Starts each of the crop's rows at the crop's own first MCU.
    pub fn row_starts(&self, columns: usize, crop: &Crop) -> impl Iterator<Item = RowStart> {
        let column = crop.columns.start;
        crop.rows.clone().map(move |row| RowStart {
            row,
            column,
            entry: self.entries[row * columns + column],
        })
    }

    pub fn run(&mut self, scan: Scan) -> Result<(), Error> {
        self.entries.clear();
        let (mcus, interval) = (scan.frame.mcus(), scan.frame.restart_interval);
        for (number, first) in (0..mcus).step_by(interval).enumerate() {
            let bits = scan.stream.interval(number).ok_or_else(|| ended(scan, first))?;
            let is_last_found = scan.stream.interval(number + 1).is_none();
            let end = mcus.min(first + interval);
            match self.follow_interval(scan, bits, end) {
                Ok(()) => {}
                Err(Stop::OutOfBits) if is_last_found => return Err(ended(scan, self.entries.len() - 1)),
                Err(Stop::OutOfBits) => {
                    return Err(damaged(scan, self.entries.len() - 1, "a restart marker comes too early"));
                }
                Err(Stop::Damage(cause)) => return Err(damaged(scan, self.entries.len() - 1, cause)),
            }
        }
        Ok(())
    }

    /// Adds entries until there are `end`. After a failure, the last entry is the MCU that failed.
    fn follow_interval(&mut self, scan: Scan, bits: Range<usize>, end: usize) -> Result<(), Stop> {
        self.entries.push(Entry { bit: bits.start as u32, dc: [0; 3] });
        let outcome = self.walk_interval(scan, bits.end, end);
        // Lanes run on past the last MCU, and past the last bit. What they meet there does not count.
        self.entries.truncate(end + 1);
        if self.reached() > bits.end {
            while self.reached() > bits.end {
                self.entries.pop();
            }
            return Err(Stop::OutOfBits);
        }
        if self.entries.len() <= end {
            return outcome.and(Err(Stop::OutOfBits));
        }
        let spare = self.reached()..bits.end;
        self.entries.pop();
        self.spare_bytes = scan.stream.spare_bytes(spare.clone());
        let is_whole = self.spare_bytes == 0
            || end == scan.frame.mcus()
                && scan.stream.is_closed_at(spare.start)
                && !self.are_mcus(scan, spare);
        if is_whole { Ok(()) } else { Err(Stop::Damage(SURPLUS)) }
    }

    /// Whether these last bits of a scan are whole MCUs, and closed as a scan is. After damage that made the walk
    /// count too many, they are. Bytes that a writer left behind the picture hardly ever are.
    #[cold]
    fn are_mcus(&mut self, scan: Scan, bits: Range<usize>) -> bool {
        let mut entries = vec![Entry { bit: bits.start as u32, dc: [0; 3] }];
        loop {
            let outcome = self.walker.walk_surely(scan, &mut entries, usize::MAX);
            let mut ends = entries.iter().map(|entry| entry.bit as usize);
            if let Some(end) = ends.find(|end| end + 8 > bits.end) {
                return end <= bits.end && scan.stream.is_closed_at(end);
            }
            if outcome.is_err() {
                return false;
            }
            entries.drain(..entries.len() - 1);
        }
    }

    /// Walks until entry `end` is known, or the bits are used up.
    fn walk_interval(&mut self, scan: Scan, last_bit: usize, end: usize) -> Result<(), Stop> {
        while self.entries.len() <= end && self.reached() + MIN_GUESSED_BITS <= last_bit {
            let start = self.reached();
            let span = (last_bit - start).min(MAX_GUESSED_BITS);
            for (lane, trail) in self.trails.iter_mut().enumerate() {
                trail.reset(start + span * lane / LANES, start + span * (lane + 1) / LANES);
            }
            self.walker.walk_guessing(scan, &mut self.trails);
            for trail in 0..LANES {
                self.join(scan, trail, last_bit, end)?;
            }
            self.walk_surely(scan, last_bit, end)?;
        }
        while self.entries.len() <= end && self.reached() <= last_bit {
            self.walk_surely(scan, last_bit, end)?;
        }
        Ok(())
    }

    /// Walks on until the sure walk meets a trail, whose entries it then takes, or has passed it.
    fn join(&mut self, scan: Scan, trail: usize, last_bit: usize, end: usize) -> Result<(), Stop> {
        while self.entries.len() <= end {
            let (sure, guessed) = (self.entries[self.entries.len() - 1], &self.trails[trail].entries);
            match guessed.binary_search_by_key(&sure.bit, |entry| entry.bit) {
                Ok(met) => {
                    // The trail summed its DC differences from an unknown start.
                    let offset: [i16; 3] =
                        std::array::from_fn(|c| sure.dc[c].wrapping_sub(guessed[met].dc[c]));
                    self.entries.extend(guessed[met + 1..].iter().map(|entry| Entry {
                        bit: entry.bit,
                        dc: std::array::from_fn(|c| entry.dc[c].wrapping_add(offset[c])),
                    }));
                    break;
                }
                Err(passed) if passed == guessed.len() => break,
                Err(_) => self.walk_surely(scan, last_bit, end)?,
            }
        }
        Ok(())
    }

    fn walk_surely(&mut self, scan: Scan, last_bit: usize, end: usize) -> Result<(), Stop> {
        let mcus = (end + 1).saturating_sub(self.entries.len());
        self.walker.walk_surely(scan, &mut self.entries, mcus).map_err(|bad| {
            // A code may take 16 bits, so a fault this near the end comes from the bits that are missing.
            if bad.bit + 16 > last_bit { Stop::OutOfBits } else { Stop::Damage(bad.cause) }
        })
    }

    fn reached(&self) -> usize {
        self.entries.last().map_or(0, |entry| entry.bit as usize)
    }
}

/// Why an interval is not whole.
enum Stop {
    OutOfBits,
    Damage(&'static str),
}

fn ended(scan: Scan, mcu: usize) -> Error {
    if scan.stream.lost_restart() {
        return damaged(scan, mcu, "a restart marker is out of turn");
    }
    Error::CutScan { complete: mcu / scan.frame.columns, rows: scan.frame.rows }
}

fn damaged(scan: Scan, mcu: usize, cause: &'static str) -> Error {
    Error::BadScan { row: mcu / scan.frame.columns + 1, rows: scan.frame.rows, cause }
}

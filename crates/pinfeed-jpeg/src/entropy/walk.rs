//! Walks stretches of the stream, one to a lane, and notes where their MCUs start.

use super::{
    Entry, Scan,
    lanes::{self, Cursor, LANES, Step, StepSink},
    position::{CHUNK, CHUNK_END, POSITIONS, before_block, block_at},
    tables::{TableChoices, Tables},
};

/// The MCUs met on a walk from a bit that may or may not start one.
#[derive(Default)]
pub struct GuessedWalk {
    /// Consecutive MCUs, never none. The last is where the walk stopped, and has not been read.
    pub entries: Vec<Entry>,
    /// The walk stops at the end of the first chunk that reaches this bit.
    end: usize,
}

impl GuessedWalk {
    pub fn reset(&mut self, start: usize, end: usize) {
        self.entries.clear();
        self.entries.push(Entry { bit: start as u32, dc: [0; 3] });
        self.end = end;
    }

    fn last_bit(&self) -> usize {
        self.entries.last().map_or(0, |entry| entry.bit as usize)
    }
}

/// Something that no encoder writes.
pub struct BadCode {
    pub bit: usize,
    pub cause: &'static str,
}

/// For each lane, the bit at which each block of its chunk starts, and the bit at which the last ends.
type Starts = [[u32; POSITIONS.div_ceil(128)]; LANES];

impl StepSink for &mut Starts {
    #[inline(always)]
    fn plan(tables: &Tables) -> &TableChoices {
        tables.skip_plan()
    }

    /// Every step of a block overwrites the same start, and the last leaves that of the next block.
    #[inline(always)]
    unsafe fn note(&mut self, Step { lane, cursor, .. }: Step) {
        // SAFETY: the caller vouches for the position, and there is a start for every 128 of them.
        unsafe { *self[lane].get_unchecked_mut(cursor.position / 128) = cursor.bit as u32 };
    }
}

/// The lanes of the pass that follows only the lengths of symbols.
#[derive(Default)]
pub struct Walker {
    starts: Starts,
    cursors: [Cursor; LANES],
}

impl Walker {
    /// Extends `entries`, whose last truly starts an MCU, by a chunk of at most `mcus` more.
    pub fn walk_surely(&mut self, scan: Scan, entries: &mut Vec<Entry>, mcus: usize) -> Result<(), BadCode> {
        let blocks = scan.frame.blocks().len();
        let first = CHUNK - blocks * mcus.min(CHUNK / blocks);
        self.start_chunk(0, first, entries.last().map_or(0, |entry| entry.bit as usize));
        let (_, outcome) = self.run_to_a_stop(scan, 1);
        self.note_entries(scan, 0, first, entries);
        outcome
    }

    /// Walks every trail to its end. A fault shows that a trail was on a wrong track, or that the file is
    /// damaged: either way the trail forgets what it met, and starts anew.
    pub fn walk_guessing(&mut self, scan: Scan, trails: &mut [GuessedWalk; LANES]) {
        scan.set.run(
            #[inline(always)]
            || {
                let mut trails = trails.each_mut();
                for (lane, trail) in trails.iter().enumerate() {
                    self.start_chunk(lane, 0, trail.last_bit());
                }
                let mut active = LANES;
                while active > 0 {
                    let (lane, outcome) = self.run_to_a_stop(scan, active);
                    let trail = &mut *trails[lane];
                    self.note_entries(scan, lane, 0, &mut trail.entries);
                    let reached = self.cursors[lane].bit;
                    // The last byte of a scan is padded, and the padding need not be a code.
                    if reached + 8 > trail.end {
                        active -= 1;
                        trails.swap(lane, active);
                        self.cursors.swap(lane, active);
                        self.starts.swap(lane, active);
                        continue;
                    }
                    if outcome.is_err() {
                        trail.reset(reached + 1, trail.end);
                    }
                    self.start_chunk(lane, 0, trail.last_bit());
                }
            },
        );
    }

    #[inline(always)]
    fn start_chunk(&mut self, lane: usize, first: usize, bit: usize) {
        self.cursors[lane] = Cursor { bit, position: before_block(first) };
        self.starts[lane][first] = bit as u32;
    }

    /// Runs the first `active` lanes until one ends its chunk or meets a fault, and returns that one.
    #[inline(always)]
    fn run_to_a_stop(&mut self, scan: Scan, active: usize) -> (usize, Result<(), BadCode>) {
        loop {
            let lane = lanes::run(scan, &mut self.cursors[..active], &mut self.starts);
            let cursor = &mut self.cursors[lane];
            if cursor.position == CHUNK_END {
                return (lane, Ok(()));
            }
            if let Err(cause) = lanes::step_slowly(scan, cursor) {
                return (lane, Err(BadCode { bit: cursor.bit, cause }));
            }
            self.starts[lane][cursor.position / 128] = cursor.bit as u32;
        }
    }

    /// Adds an entry after each whole MCU that the lane has passed since block `first` of its chunk.
    #[inline(always)]
    fn note_entries(&self, scan: Scan, lane: usize, first: usize, entries: &mut Vec<Entry>) {
        let (bits, starts, components) = (scan.stream.bits(), &self.starts[lane], scan.frame.blocks());
        let whole = block_at(self.cursors[lane].position);
        let mut dc = entries.last().map_or([0; 3], |entry| entry.dc);
        let mut block = first;
        while block + components.len() <= whole {
            for &component in components {
                let difference = dc_difference(scan, block, bits.window(starts[block] as usize));
                dc[component] = dc[component].wrapping_add(difference);
                block += 1;
            }
            entries.push(Entry { bit: starts[block], dc });
        }
    }
}

/// The DC difference of a chunk's `block`, whose bits `window` starts with.
#[inline(always)]
fn dc_difference(scan: Scan, block: usize, window: u64) -> i16 {
    let lookup = scan.tables.look_up(scan.tables.value_plan()[before_block(block)], window);
    if lookup.is_empty() {
        return scan.codes.of_block(block).dc.read(window).map_or(0, |symbol| symbol.value(window));
    }
    lookup.value(window)
}

//! Decodes rows of MCUs, one row to a lane. A lane that finishes its row takes the next.

use std::ops::Range;

use super::{
    Entry, Scan,
    lanes::{self, Cursor, LANES, Step, StepSink},
    position::{CHUNK, CHUNK_END, POSITIONS, after_coefficient, before_block},
    tables::{TableChoices, Tables},
};
use crate::{
    Error,
    kernels::{Block, SLOTS},
    pixels::Planes,
};

/// Where to start on one row: at or before the first MCU that is wanted.
#[derive(Clone, Copy, Default)]
pub struct RowStart {
    pub row: usize,
    pub column: usize,
    pub entry: Entry,
}

/// The lanes' blocks, which are zero until a lane reads them.
#[repr(C)]
struct Coefficients {
    chunks: [[Block; CHUNK]; LANES],
    /// Where each position's coefficient goes, always within a chunk.
    slots: [u16; POSITIONS],
}

impl Coefficients {
    fn new() -> Self {
        let mut slots = [0; POSITIONS];
        for (block, k) in (0..CHUNK).flat_map(|block| (0..64).map(move |k| (block, k))) {
            slots[after_coefficient(block, k)] = (64 * block + SLOTS[k]) as u16;
        }
        Self { chunks: [[Block::ZERO; CHUNK]; LANES], slots }
    }

    #[inline(always)]
    fn of_lane(&mut self, lane: usize) -> &mut [i16] {
        bytemuck::cast_slice_mut(&mut self.chunks[lane])
    }

    /// Reads one symbol that the tables do not hold, unless the lane has met damage.
    #[inline(always)]
    fn read_slowly(&mut self, scan: Scan, lane: usize, cursor: &mut Cursor) -> Option<()> {
        let window = scan.stream.bits().window(cursor.bit);
        let symbol = lanes::step_slowly(scan, cursor).ok()?;
        let slot = usize::from(self.slots[cursor.position]);
        self.of_lane(lane)[slot] = symbol.value(window);
        Some(())
    }
}

impl StepSink for &mut Coefficients {
    #[inline(always)]
    fn plan(tables: &Tables) -> &TableChoices {
        tables.value_plan()
    }

    /// The end of a block is a zero written to its last coefficient.
    #[inline(always)]
    unsafe fn note(&mut self, step: Step) {
        // SAFETY: the caller vouches for the position, and every slot is within a chunk.
        unsafe {
            let slot = usize::from(*self.slots.get_unchecked(step.cursor.position));
            *self.of_lane(step.lane).get_unchecked_mut(slot) = step.value;
        }
    }
}

/// What a lane is working on.
#[derive(Clone, Copy, Default)]
struct Task {
    row: usize,
    /// The columns of the chunk in hand, which fill the end of the lane's blocks.
    first: usize,
    end: usize,
    dc: [i16; 3],
}

/// The lanes of the pass that decodes values.
pub struct RowReader {
    coefficients: Coefficients,
    cursors: [Cursor; LANES],
    tasks: [Task; LANES],
}

impl RowReader {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            coefficients: Coefficients::new(),
            cursors: Default::default(),
            tasks: Default::default(),
        })
    }

    /// Decodes `columns` of each row in `starts` into `planes`.
    ///
    /// The scan has passed a survey, now or when its index was learned, so a failure is the index's fault.
    pub fn read(
        &mut self,
        scan: Scan,
        starts: &[RowStart],
        columns: &Range<usize>,
        planes: &mut Planes,
    ) -> Result<(), Error> {
        let outcome = scan.set.run(
            #[inline(always)]
            || self.run_lanes(scan, starts, columns, planes),
        );
        outcome.ok_or_else(|| {
            self.coefficients = Coefficients::new();
            Error::BadIndex
        })
    }

    #[inline(always)]
    fn run_lanes(
        &mut self,
        scan: Scan,
        starts: &[RowStart],
        columns: &Range<usize>,
        planes: &mut Planes,
    ) -> Option<()> {
        let mut active = starts.len().min(LANES);
        let mut starts = starts.iter();
        for (lane, start) in starts.by_ref().take(active).enumerate() {
            self.start_row(scan, lane, start, columns)?;
        }
        while active > 0 {
            let lane = lanes::run(scan, &mut self.cursors[..active], &mut self.coefficients);
            if self.cursors[lane].position != CHUNK_END {
                self.coefficients.read_slowly(scan, lane, &mut self.cursors[lane])?;
                continue;
            }
            self.finish_chunk(scan, lane, columns, planes);
            if self.tasks[lane].end < columns.end {
                self.start_chunk(scan, lane, columns)?;
            } else if let Some(start) = starts.next() {
                self.start_row(scan, lane, start, columns)?;
            } else {
                active -= 1;
                self.cursors.swap(lane, active);
                self.tasks.swap(lane, active);
                self.coefficients.chunks.swap(lane, active);
            }
        }
        Some(())
    }

    fn start_row(&mut self, scan: Scan, lane: usize, start: &RowStart, columns: &Range<usize>) -> Option<()> {
        // A restart between the entry and the region is a nearer place to start.
        let since_restart = (start.row * scan.frame.columns + columns.start) % scan.frame.restart_interval;
        let column = start.column.max(columns.start.saturating_sub(since_restart));
        self.tasks[lane] = Task { row: start.row, first: column, end: column, dc: start.entry.dc };
        self.cursors[lane].bit = start.entry.bit as usize;
        self.start_chunk(scan, lane, columns)
    }

    #[inline]
    fn start_chunk(&mut self, scan: Scan, lane: usize, columns: &Range<usize>) -> Option<()> {
        let (task, cursor) = (&mut self.tasks[lane], &mut self.cursors[lane]);
        let (interval, blocks) = (scan.frame.restart_interval, scan.frame.blocks().len());
        let mcu = task.row * scan.frame.columns + task.end;
        if mcu.is_multiple_of(interval) {
            cursor.bit = scan.stream.interval(mcu / interval)?.start;
            task.dc = [0; 3];
        }
        let mcus = (CHUNK / blocks).min(columns.end - task.end).min(interval - mcu % interval);
        (task.first, task.end) = (task.end, task.end + mcus);
        cursor.position = before_block(CHUNK - blocks * mcus);
        Some(())
    }

    #[inline(always)]
    fn finish_chunk(&mut self, scan: Scan, lane: usize, columns: &Range<usize>, planes: &mut Planes) {
        let (task, components) = (&mut self.tasks[lane], scan.frame.blocks());
        let blocks =
            &mut self.coefficients.chunks[lane][CHUNK - components.len() * (task.end - task.first)..];
        for mcu in blocks.chunks_exact_mut(components.len()) {
            for (block, &component) in mcu.iter_mut().zip(components) {
                task.dc[component] = task.dc[component].wrapping_add(block.0[0]);
                block.0[0] = task.dc[component];
            }
        }
        // The MCUs left of the region were read only to get past them.
        let column = columns.start.clamp(task.first, task.end);
        let (passed, wanted) = blocks.split_at_mut(components.len() * (column - task.first));
        passed.fill(Block::ZERO);
        if !wanted.is_empty() {
            planes.take_blocks(scan.set, task.row, column - columns.start, wanted);
        }
    }
}

//! Tables that give a coefficient's place and value in one look-up.

use super::{
    code::{Code, Codes},
    lanes::{CHUNK, Cursor, LANES, MAX_STEP_BITS, Step, TableId, Tables},
    stream::Bits,
};
use crate::kernels::{Block, SLOTS};

const DC_WIDTH: usize = 9;
const AC_WIDTH: usize = 11;

/// A position is 64 times the block's number in the chunk, plus the next coefficient's in zigzag order.
pub const CHUNK_END: usize = 64 * CHUNK;

/// The blocks that one lane fills. They must be zero beforehand.
pub type Chunk = [Block; CHUNK];

#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
struct Lookup {
    /// The bits of the code and the value, or 0 if the table does not hold the symbol.
    bits: u8,
    run: u8,
    /// Added to those bits, it cancels the code and gives the value its sign.
    bias: i16,
}

impl Lookup {
    #[inline(always)]
    fn value(&self, window: u64) -> i16 {
        (window.wrapping_shr(u32::from(self.bits).wrapping_neg()) as i16).wrapping_add(self.bias)
    }
}

/// The tables and the plan for one file's codes.
pub struct ValueTables {
    tables: Tables<Lookup>,
    /// The table for each position. The last is always [`TableId::STOP`].
    plan: [TableId; CHUNK_END + 1],
    /// Where each position's coefficient goes in a [`Chunk`]: always below [`CHUNK_END`].
    slots: [u16; CHUNK_END],
    edition: u64,
}

impl ValueTables {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            tables: Tables::new(Lookup::default()),
            plan: [TableId::STOP; CHUNK_END + 1],
            slots: std::array::from_fn(|position| (position / 64 * 64 + SLOTS[position % 64]) as u16),
            edition: 0,
        })
    }

    pub fn load(&mut self, codes: &Codes) {
        if std::mem::replace(&mut self.edition, codes.edition()) == codes.edition() {
            return;
        }
        let ids = |pair| (TableId::new(1 + 2 * pair, DC_WIDTH), TableId::new(2 + 2 * pair, AC_WIDTH));
        for (number, pair) in codes.pairs().iter().enumerate() {
            let (dc, ac) = ids(number);
            fill(self.tables.table_mut(dc), &pair.dc, DC_WIDTH);
            fill(self.tables.table_mut(ac), &pair.ac, AC_WIDTH);
        }
        for (block, &pair) in self.plan.chunks_exact_mut(64).zip(codes.block_pairs().iter().cycle()) {
            let (dc, ac) = ids(pair);
            block.fill(ac);
            block[0] = dc;
        }
    }

    /// The DC difference of a chunk's `block`, whose bits `window` starts with.
    #[inline(always)]
    pub(super) fn dc_difference(&self, codes: &Codes, block: usize, window: u64) -> i16 {
        match self.tables.look_up(self.plan[64 * block], window) {
            Lookup { bits: 0, .. } => codes.of_block(block).dc.read(window).map_or(0, |dc| dc.value(window)),
            lookup => lookup.value(window),
        }
    }

    /// Reads one symbol that the tables do not hold. `None` means that the bits are no code.
    #[inline]
    pub(super) fn step_slowly(
        &self,
        codes: &Codes,
        bits: Bits,
        cursor: &mut Cursor,
        chunk: &mut Chunk,
    ) -> Option<()> {
        let (block, window) = (cursor.position / 64, bits.window(cursor.bit));
        let pair = codes.of_block(block);
        let symbol = if cursor.position.is_multiple_of(64) { &pair.dc } else { &pair.ac }.read(window)?;
        let position = after_run(cursor.position, symbol.run);
        chunk[block].0[SLOTS[position % 64]] = symbol.value(window);
        *cursor = Cursor { bit: cursor.bit + symbol.bits(), position: position + 1 };
        Some(())
    }
}

fn fill(table: &mut [Lookup], code: &Code, width: usize) {
    table.fill(Lookup::default());
    // The bias depends on the sign, so the value's first bit must be within the width too.
    let fits = |len: u8, size: u8| usize::from(len + size.min(1)) <= width;
    for symbol in code.up_to(width).filter(|s| fits(s.len, s.size) && s.bits() <= MAX_STEP_BITS) {
        let bias = -((symbol.code << symbol.size) as i16);
        let positive = Lookup { bits: symbol.bits() as u8, run: symbol.run, bias };
        let negative = Lookup { bias: bias - ((1 << symbol.size) - 1), ..positive };
        let entries = &mut table[symbol.prefixed(width)];
        let (negatives, positives) = entries.split_at_mut(entries.len() / 2);
        negatives.fill(negative);
        positives.fill(positive);
    }
}

/// No run leaves its block. The end of a block so becomes a zero written to its last coefficient.
#[inline(always)]
fn after_run(position: usize, run: u8) -> usize {
    (position + usize::from(run)).min(position | 63)
}

/// The step that writes coefficients.
pub(super) struct WriteValues<'a> {
    pub tables: &'a ValueTables,
    pub chunks: &'a mut [Chunk; LANES],
}

impl Step for WriteValues<'_> {
    const POSITIONS: usize = CHUNK_END + 1;

    #[inline(always)]
    unsafe fn step(&mut self, lane: usize, window: &mut u64, cursor: &mut Cursor) -> bool {
        let ValueTables { tables, plan, slots, .. } = self.tables;
        // SAFETY: the caller keeps the position within the plan.
        let lookup = tables.look_up(unsafe { *plan.get_unchecked(cursor.position) }, *window);
        let bits = lookup.bits;
        if bits != 0 {
            let position = after_run(cursor.position, lookup.run);
            let coefficients: &mut [i16] = bytemuck::cast_slice_mut(&mut self.chunks[lane]);
            // SAFETY: the table at `CHUNK_END` is empty, so the cursor was in one of the chunk's blocks,
            // and `after_run` stays in that block. Every slot is below `CHUNK_END`.
            unsafe {
                *coefficients.get_unchecked_mut(usize::from(*slots.get_unchecked(position))) =
                    lookup.value(*window);
            }
            *cursor = Cursor { bit: cursor.bit + usize::from(bits), position: position + 1 };
            *window = window.wrapping_shl(bits.into());
        }
        bits != 0
    }
}

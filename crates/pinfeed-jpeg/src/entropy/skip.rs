//! Tables that pass over several symbols in one look-up, without reading their values.
//!
//! A position here names the coefficient last passed: 128 times the block's number, plus 64, plus the
//! coefficient's number in zigzag order. So 127 ends a block, and a run that is too long for its block
//! lands in the gap before the next, where the plan stops the lane. Block 0 is only a place to start from.

use super::{
    code::{Code, Codes, Symbol},
    lanes::{CHUNK, Cursor, LANES, MAX_STEP_BITS, Step, TableId, Tables},
    stream::Bits,
};

const DC_WIDTH: usize = 9;
const SEVERAL_WIDTH: usize = 11;
const SINGLE_WIDTH: usize = 10;

/// The most coefficients that one look-up of several symbols may pass. A block that is full has no end
/// symbol, so nearer to its end than this the plan takes symbols singly.
const MAX_ADVANCE: usize = 10;

const BLOCK_END: usize = 127;
pub const CHUNK_END: usize = block_start(CHUNK);

/// The position from which a chunk's `block`, counted from 0, is read.
pub const fn block_start(block: usize) -> usize {
    128 * block + BLOCK_END
}

/// The bit at which each block of a lane's chunk starts, and the bit at which the last ends.
pub type Starts = [u32; CHUNK + 2];

/// From the lowest byte up: the bits taken (0 if the table does not hold the symbol), the positions
/// advanced, and [`BLOCK_END`] if the block ends. The sum of two skips is one after the other.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Skip([u8; 4]);

impl Skip {
    const NONE: Self = Self([0; 4]);

    fn over(symbol: Symbol, is_dc: bool) -> Self {
        let bits = symbol.bits() as u8;
        match symbol.run {
            _ if is_dc => Self([bits, 65, 0, 0]),
            Symbol::END => Self([bits, 0, BLOCK_END as u8, 0]),
            run => Self([bits, run + 1, 0, 0]),
        }
    }

    /// This skip and then `next`, if one look-up may take both.
    #[inline(always)]
    fn then(self, next: Self) -> Self {
        let first = u32::from_le_bytes(self.0);
        let both = first + u32::from_le_bytes(next.0);
        // Six bits of the advance leave out the gap that a DC symbol crosses.
        let fits = (both & 0xFF <= MAX_STEP_BITS as u32) & ((both >> 8) & 63 <= MAX_ADVANCE as u32);
        Self(if fits { both } else { first }.to_le_bytes())
    }

    #[inline(always)]
    fn apply(&self, cursor: &mut Cursor, starts: &mut impl FnMut(usize, u32)) {
        cursor.bit += usize::from(self.0[0]);
        cursor.position = (cursor.position + usize::from(self.0[1])) | usize::from(self.0[2]);
        // Every step of a block overwrites this, and its last leaves the start of the next.
        starts(cursor.position / 128, cursor.bit as u32);
    }
}

/// The tables and the plan for one file's codes.
pub struct SkipTables {
    tables: Tables<Skip>,
    /// The table for each position. The gaps, and all from [`CHUNK_END`] on, are always [`TableId::STOP`].
    plan: [TableId; 128 * (CHUNK + 2)],
    /// The table of several AC symbols for each narrower width `w`, at `1 << w`.
    narrower: [Skip; 1 << SEVERAL_WIDTH],
    edition: u64,
}

impl SkipTables {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            tables: Tables::new(Skip::NONE),
            plan: [TableId::STOP; _],
            narrower: [Skip::NONE; _],
            edition: 0,
        })
    }

    #[inline(always)]
    pub fn load(&mut self, codes: &Codes) {
        if std::mem::replace(&mut self.edition, codes.edition()) == codes.edition() {
            return;
        }
        let ids = |pair: usize| {
            let id = |number, width| TableId::new(3 * pair + number, width);
            (id(1, DC_WIDTH), id(2, SEVERAL_WIDTH), id(3, SINGLE_WIDTH))
        };
        for (number, pair) in codes.pairs().iter().enumerate() {
            let (dc, several, single) = ids(number);
            for width in 1..SEVERAL_WIDTH {
                let (narrower, table) = self.narrower.split_at_mut(1 << width);
                fill(&mut table[..1 << width], &pair.ac, false, narrower);
            }
            fill(self.tables.table_mut(dc), &pair.dc, true, &self.narrower);
            fill(self.tables.table_mut(several), &pair.ac, false, &self.narrower);
            fill(self.tables.table_mut(single), &pair.ac, false, &[]);
        }
        for (block, &pair) in (0..CHUNK).zip(codes.block_pairs().iter().cycle()) {
            let (dc, several, single) = ids(pair);
            self.plan[block_start(block)] = dc;
            let inside = &mut self.plan[block_start(block) + 65..block_start(block + 1)];
            let (early, late) = inside.split_at_mut(63 - MAX_ADVANCE);
            early.fill(several);
            late.fill(single);
        }
    }
}

/// Fills a table with each symbol, followed by what `narrower` makes of the bits that are left.
#[inline(always)]
fn fill(table: &mut [Skip], code: &Code, is_dc: bool, narrower: &[Skip]) {
    let width = table.len().ilog2() as usize;
    table.fill(Skip::NONE);
    for symbol in code.up_to(width).filter(|symbol| symbol.bits() <= MAX_STEP_BITS) {
        let (skip, entries) = (Skip::over(symbol, is_dc), &mut table[symbol.prefixed(width)]);
        let left = width.saturating_sub(symbol.bits());
        match narrower.get(1 << left..2 << left) {
            Some(following) if left > 0 && symbol.run != Symbol::END => {
                for entries in entries.chunks_exact_mut(following.len()) {
                    entries.iter_mut().zip(following).for_each(|(entry, &next)| *entry = skip.then(next));
                }
            }
            _ => entries.fill(skip),
        }
    }
}

/// Passes one symbol that the tables do not hold, or says what is wrong at the cursor.
#[inline]
pub fn step_slowly(
    codes: &Codes,
    bits: Bits,
    cursor: &mut Cursor,
    starts: &mut Starts,
) -> Result<(), &'static str> {
    if cursor.position % 128 < 64 {
        return Err("a block has more than 64 coefficients");
    }
    let is_dc = cursor.position % 128 == BLOCK_END;
    let pair = codes.of_block(whole_blocks(cursor));
    let code = if is_dc { &pair.dc } else { &pair.ac };
    let symbol = code.read(bits.window(cursor.bit)).ok_or("it holds bits that are no Huffman code")?;
    Skip::over(symbol, is_dc).apply(cursor, &mut |block, bit| starts[block] = bit);
    Ok(())
}

/// The number of the block that `cursor` is about to read, is reading, or has overrun.
pub fn whole_blocks(cursor: &Cursor) -> usize {
    (cursor.position - 64) / 128 - usize::from(cursor.position % 128 != BLOCK_END)
}

/// The step that notes where blocks start.
pub struct NoteStarts<'a> {
    pub tables: &'a SkipTables,
    pub starts: &'a mut [Starts; LANES],
}

impl Step for NoteStarts<'_> {
    const POSITIONS: usize = 128 * (CHUNK + 2);

    #[inline(always)]
    unsafe fn step(&mut self, lane: usize, window: &mut u64, cursor: &mut Cursor) -> bool {
        // SAFETY: the caller keeps the position within the plan.
        let table = unsafe { *self.tables.plan.get_unchecked(cursor.position) };
        let skip = self.tables.tables.look_up(table, *window);
        let bits = skip.0[0];
        if bits != 0 {
            // SAFETY: only tables before `CHUNK_END` have entries, and none advances by 128. So the new
            // position is at most in the block after the chunk, which both the plan and `Starts` cover.
            skip.apply(cursor, &mut |block, bit| unsafe {
                *self.starts[lane].get_unchecked_mut(block) = bit
            });
            *window = window.wrapping_shl(bits.into());
        }
        bits != 0
    }
}

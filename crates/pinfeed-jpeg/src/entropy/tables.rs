//! Look-up tables for a file's codes, and the plans that say which table serves each position.

use super::{
    code::{Code, Codes, Symbol},
    position::{POSITIONS, TO_BLOCK_END, after_coefficient, before_block},
    stream::MAX_BITS,
};

/// The bits that index each kind of table. Wider ones miss less often, but crowd the first-level cache.
const DC_WIDTH: usize = 9;
const AC_WIDTH: usize = 10;
const SKIP_WIDTH: usize = 11;

/// The most coefficients that one skip of several symbols passes. A block that is full has no end
/// symbol, so nearer to its end than this, symbols are taken singly.
const MAX_SKIPPED: usize = 7;

/// What a window starts with: one symbol, or in a table of skips as many as fit.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Lookup {
    /// The bits of a window that it leaves, or 0 if the table does not hold the symbol.
    spare: u8,
    pub advance: i8,
    /// Added to a symbol's bits, it cancels the code and gives the value its sign. A skip has no value,
    /// and counts here the coefficients that it passes before any end of block.
    bias: i16,
}

impl Lookup {
    fn new(symbol: Symbol, bias: i16) -> Self {
        Self { spare: 64 - symbol.bits() as u8, advance: symbol.advance, bias }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.spare == 0
    }

    /// The bits that it takes: at most [`MAX_BITS`], and none if it is empty.
    #[inline(always)]
    pub fn bits(&self) -> u32 {
        u32::from(self.spare).wrapping_neg() % 64
    }

    #[inline(always)]
    pub fn value(&self, window: u64) -> i16 {
        (window.wrapping_shr(self.spare.into()) as i16).wrapping_add(self.bias)
    }

    /// This skip and then `next`, if one look-up may take both.
    #[inline(always)]
    fn then(self, next: Self) -> Self {
        let (bits, passed) = (self.bits() + next.bits(), self.bias + next.bias);
        let advance = if next.advance == TO_BLOCK_END { TO_BLOCK_END } else { passed as i8 };
        let fits = (bits <= MAX_BITS as u32) & (passed <= MAX_SKIPPED as i16);
        if fits { Self { spare: 64 - bits as u8, advance, bias: passed } } else { self }
    }
}

/// The offset of a table. Tables are placed so that its low six bits are also the shift that turns a
/// window into an index, which saves a load in every step.
#[derive(Clone, Copy)]
pub struct TableId(u16);

const TABLE_COUNT: usize = 10;
const TABLE_STRIDE: usize = (1 << SKIP_WIDTH) + 64;

impl TableId {
    /// A table that stays empty, and so stops a lane.
    const STOP: Self = Self::new(0, 1);

    const fn new(number: usize, width: usize) -> Self {
        assert!(number < TABLE_COUNT && 1 <= width && width <= SKIP_WIDTH);
        Self((number * TABLE_STRIDE + 64 - width) as u16)
    }

    /// The DC, AC and skip tables of one pair of codes.
    fn of_pair(pair: usize) -> [Self; 3] {
        [(1, DC_WIDTH), (2, AC_WIDTH), (3, SKIP_WIDTH)]
            .map(|(number, width)| Self::new(3 * pair + number, width))
    }
}

/// The table for each position. In the gaps, and from the chunk's end on, it is always the empty one;
/// so a step that finds an entry ends below [`POSITIONS`], and has passed at least one coefficient.
pub type TableChoices = [TableId; POSITIONS];

/// The tables of the file in hand.
pub struct Tables {
    lookups: [Lookup; TABLE_COUNT * TABLE_STRIDE],
    value_plan: TableChoices,
    skip_plan: TableChoices,
    /// The table of skips for each width `w` below the full one, at `1 << w`.
    narrower_skips: [Lookup; 1 << SKIP_WIDTH],
    /// The editions of the codes that each plan's tables were built from.
    value_edition: u64,
    skip_edition: u64,
}

impl Tables {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            lookups: [Lookup::default(); _],
            value_plan: [TableId::STOP; _],
            skip_plan: [TableId::STOP; _],
            narrower_skips: [Lookup::default(); _],
            value_edition: 0,
            skip_edition: 0,
        })
    }

    /// The plan that takes one symbol at a time, with its value.
    #[inline(always)]
    pub fn value_plan(&self) -> &TableChoices {
        &self.value_plan
    }

    /// The plan that only gets past symbols.
    #[inline(always)]
    pub fn skip_plan(&self) -> &TableChoices {
        &self.skip_plan
    }

    #[inline(always)]
    pub fn look_up(&self, id: TableId, window: u64) -> &Lookup {
        let index = usize::from(id.0) + window.wrapping_shr(id.0.into()) as usize;
        // SAFETY: the shift leaves a table's width of bits, and `TableId::new` keeps that many entries
        // within the table's stride.
        unsafe { self.lookups.get_unchecked(index) }
    }

    /// Builds what the value plan needs.
    #[inline(always)]
    pub fn load_values(&mut self, codes: &Codes) {
        if std::mem::replace(&mut self.value_edition, codes.edition()) == codes.edition() {
            return;
        }
        for (number, pair) in codes.pairs().iter().enumerate() {
            let [dc, ac, _] = TableId::of_pair(number);
            fill_values(&mut self.lookups[dc.0.into()..][..1 << DC_WIDTH], &pair.dc);
            fill_values(&mut self.lookups[ac.0.into()..][..1 << AC_WIDTH], &pair.ac);
        }
        lay_out(&mut self.value_plan, codes, 0);
    }

    /// Builds what the skip plan needs beyond that.
    #[inline(always)]
    pub fn load_skips(&mut self, codes: &Codes) {
        if std::mem::replace(&mut self.skip_edition, codes.edition()) == codes.edition() {
            return;
        }
        for (number, pair) in codes.pairs().iter().enumerate() {
            let followed = pair.ac.up_to(SKIP_WIDTH).filter(|symbol| symbol.advance != TO_BLOCK_END);
            let fewest_bits = followed.map(Symbol::bits).min().unwrap_or(SKIP_WIDTH);
            for width in 1..=SKIP_WIDTH.saturating_sub(fewest_bits) {
                let (narrower, table) = self.narrower_skips.split_at_mut(1 << width);
                fill_skips(&mut table[..1 << width], &pair.ac, narrower);
            }
            let [_, _, skips] = TableId::of_pair(number);
            fill_skips(
                &mut self.lookups[skips.0.into()..][..1 << SKIP_WIDTH],
                &pair.ac,
                &self.narrower_skips,
            );
        }
        lay_out(&mut self.skip_plan, codes, 63 - MAX_SKIPPED);
    }
}

/// Plans each block: the DC table, the table of skips after its first `skipping` coefficients, then the AC table.
#[inline(always)]
fn lay_out(plan: &mut TableChoices, codes: &Codes, skipping: usize) {
    for (block, &pair) in codes.block_pairs().iter().enumerate() {
        let [dc, ac, skips] = TableId::of_pair(pair);
        plan[before_block(block)] = dc;
        let inside = &mut plan[after_coefficient(block, 0)..after_coefficient(block, 63)];
        inside[..skipping].fill(skips);
        inside[skipping..].fill(ac);
    }
}

#[inline(always)]
fn fill_values(table: &mut [Lookup], code: &Code) {
    let width = table.len().ilog2() as usize;
    table.fill(Lookup::default());
    // The bias depends on the sign, so the value's first bit must be within the width too.
    let fits =
        |symbol: &Symbol| usize::from(symbol.len + symbol.size.min(1)) <= width && symbol.bits() <= MAX_BITS;
    for symbol in code.up_to(width).filter(fits) {
        let bias = -((symbol.code << symbol.size) as i16);
        let positive = Lookup::new(symbol, bias);
        let negative = Lookup { bias: bias - ((1 << symbol.size) - 1), ..positive };
        let entries = &mut table[symbol.prefixed(width)];
        let (negatives, positives) = entries.split_at_mut(entries.len() / 2);
        negatives.fill(negative);
        positives.fill(positive);
    }
}

/// Fills a table with each symbol, followed by what the `narrower` tables make of the bits that are left.
#[inline(always)]
fn fill_skips(table: &mut [Lookup], code: &Code, narrower: &[Lookup]) {
    let width = table.len().ilog2() as usize;
    table.fill(Lookup::default());
    for symbol in code.up_to(width).filter(|symbol| symbol.bits() <= MAX_BITS) {
        let skip = Lookup::new(symbol, symbol.advance.max(0).into());
        let entries = &mut table[symbol.prefixed(width)];
        let left = width.saturating_sub(symbol.bits());
        if left == 0 || symbol.advance == TO_BLOCK_END {
            entries.fill(skip);
            continue;
        }
        for (entry, &next) in entries.iter_mut().zip(&narrower[1 << left..2 << left]) {
            *entry = skip.then(next);
        }
        // The value's bits make no difference.
        for doubled in left..left + usize::from(symbol.size) {
            entries.copy_within(..1 << doubled, 1 << doubled);
        }
    }
}

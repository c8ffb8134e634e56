//! A scan's Huffman code, as a table for one symbol at a time.

use crate::entropy::{Code, Symbol};
use crate::header::{CodeSpec, Part};

/// A file has about ten tables at once, which should all stay in the first-level cache.
const WIDTH: usize = 9;

/// A code, and the bits that follow it.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Lookup {
    /// The bits of both, at most 31. It is 0 where the table holds no symbol.
    pub bits: u8,
    /// The zeros before the coefficient, at most 15, or [`END`].
    pub run: u8,
    /// The bits after the code, at most 15: a value's, or a count of further blocks that end here.
    pub size: u8,
}

/// In place of a run: the rest of the band has nothing new.
pub const END: u8 = 64;

impl Lookup {
    fn new(symbol: Symbol, part: Part) -> Option<Self> {
        let (run, size) = match (part, symbol.run, symbol.size) {
            (Part::Whole, ..15, 0) => (END, 0),
            (Part::FirstAc | Part::RefinedAc, run @ ..15, 0) => (END, run),
            // A new coefficient is 1 or -1 there.
            (Part::RefinedAc, _, 2..) => return None,
            (_, run, size) => (run, size),
        };
        Some(Self { bits: symbol.len + size, run, size })
    }

    /// The bits after the code, from a window that starts with it.
    #[inline(always)]
    pub fn extra(self, window: u64) -> i32 {
        window.wrapping_shr(u32::from(self.bits).wrapping_neg()) as i32 & ((1 << (self.size & 15)) - 1)
    }

    /// Those bits as a signed value. The ones that start with 0 are negative.
    #[inline(always)]
    pub fn value(self, window: u64) -> i16 {
        let (extra, mask) = (self.extra(window), (1 << (self.size & 15)) - 1);
        (extra - (mask & (2 * extra - mask) >> 31)) as i16
    }
}

pub struct Table {
    short: [Lookup; 1 << WIDTH],
    code: Code,
    part: Part,
}

impl Default for Table {
    fn default() -> Self {
        Self { short: [Lookup::default(); _], code: Code::default(), part: Part::default() }
    }
}

impl Table {
    /// `part` is what the code is read for. Of a whole block, the DC coefficient is a [`Part::FirstDc`].
    pub fn rebuild(&mut self, spec: CodeSpec, part: Part) {
        self.code.rebuild(spec, part == Part::FirstDc);
        self.part = part;
        self.short.fill(Lookup::default());
        for symbol in self.code.up_to(WIDTH) {
            self.short[symbol.prefixed(WIDTH)].fill(Lookup::new(symbol, part).unwrap_or_default());
        }
    }

    /// The symbol that `window` starts with.
    #[inline(always)]
    pub fn read(&self, window: u64) -> Result<Lookup, &'static str> {
        let lookup = self.short[(window >> (64 - WIDTH)) as usize];
        if lookup.bits > 0 {
            Ok(lookup)
        } else {
            self.read_long(window).ok_or("it holds bits that are no Huffman code")
        }
    }

    #[cold]
    fn read_long(&self, window: u64) -> Option<Lookup> {
        Lookup::new(self.code.read(window)?, self.part)
    }
}

//! Huffman codes in their plain form, from which the fast tables are built, and on which they fall back.

use std::ops::Range;

use super::position::{CHUNK, INTO_BLOCK, TO_BLOCK_END};
use crate::header::{CodeSpec, Frame};

/// One code and the value bits that follow it.
#[derive(Clone, Copy, Default)]
pub struct Symbol {
    /// The code, in the low `len` bits.
    pub code: u16,
    pub len: u8,
    /// The number of value bits, at most 15.
    pub size: u8,
    /// The zeros before an AC coefficient.
    pub run: u8,
    /// How it moves a lane's position.
    pub advance: i8,
}

impl Symbol {
    fn new(code: u16, len: u8, byte: u8, is_dc: bool) -> Self {
        let (run, size) = (byte >> 4, byte & 15);
        let advance = match (run, size) {
            _ if is_dc => INTO_BLOCK,
            (..15, 0) => TO_BLOCK_END,
            _ => run as i8 + 1,
        };
        Self { code, len, size, run, advance }
    }

    /// The bits that the code and the value take together.
    pub fn bits(self) -> usize {
        usize::from(self.len + self.size)
    }

    /// The value, from a window that starts with this symbol's code.
    pub fn value(self, window: u64) -> i16 {
        let mask = (1 << self.size) - 1;
        let raw = (window >> (64 - self.bits())) as i32 & mask;
        // Values whose first bit is 0 are the negative ones.
        (if raw > mask / 2 { raw } else { raw - mask }) as i16
    }

    /// The `width`-bit numbers that start with this code, which must not be longer.
    pub fn prefixed(self, width: usize) -> Range<usize> {
        let spare = width - usize::from(self.len);
        usize::from(self.code) << spare..(usize::from(self.code) + 1) << spare
    }
}

/// A canonical Huffman code.
#[derive(Default)]
pub struct Code {
    /// In the order of their codes, so shortest first.
    symbols: Vec<Symbol>,
    /// For each length less one, the first 16-bit number that starts with no code this short.
    limits: [u32; 16],
    /// For each length less one, what turns a code into its place in `symbols`.
    offsets: [i32; 16],
}

impl Code {
    pub fn rebuild(&mut self, spec: CodeSpec, is_dc: bool) {
        self.symbols.clear();
        let mut code = 0;
        for (len, &count) in (1..).zip(spec.counts) {
            let first = self.symbols.len();
            let coded = (code..).zip(&spec.symbols[first..][..count.into()]);
            self.symbols.extend(coded.map(|(code, &byte)| Symbol::new(code as u16, len, byte, is_dc)));
            self.offsets[usize::from(len - 1)] = first as i32 - code as i32;
            code += u32::from(count);
            self.limits[usize::from(len - 1)] = code << (16 - len);
            code <<= 1;
        }
    }

    /// The symbols whose codes take at most `len` bits.
    pub fn up_to(&self, len: usize) -> impl Iterator<Item = Symbol> {
        self.symbols.iter().copied().take_while(move |symbol| usize::from(symbol.len) <= len)
    }

    /// The symbol that `window` starts with, if any.
    #[inline]
    pub fn read(&self, window: u64) -> Option<Symbol> {
        let head = (window >> 48) as u32;
        let shorter = self.limits.iter().filter(|&&limit| limit <= head).count();
        let offset = self.offsets.get(shorter)?;
        Some(self.symbols[((head >> (15 - shorter)) as i32 + offset) as usize])
    }
}

/// The codes of one component.
#[derive(Default)]
pub struct CodePair {
    pub dc: Code,
    pub ac: Code,
}

/// The codes of the file in hand. Components that have the same codes share a pair.
#[derive(Default)]
pub struct Codes {
    pairs: [CodePair; 3],
    pair_count: usize,
    /// The pair of each block of a chunk.
    block_pairs: [usize; CHUNK],
    /// Everything that the codes were built from, and room to lay out the next file's.
    source: Vec<u8>,
    next_source: Vec<u8>,
    /// Changes whenever the codes do, so that tables built from them know when they are stale.
    edition: u64,
}

impl Codes {
    /// Takes the codes of `frame`. Where a data set's files share theirs, they are built once.
    pub fn load(&mut self, frame: &Frame) {
        self.next_source.clear();
        self.next_source.push(frame.blocks().len() as u8);
        for spec in frame.codes().as_flattened() {
            self.next_source.extend_from_slice(spec.counts);
            self.next_source.extend_from_slice(spec.symbols);
        }
        if self.next_source != self.source {
            std::mem::swap(&mut self.source, &mut self.next_source);
            self.rebuild(frame);
        }
    }

    fn rebuild(&mut self, frame: &Frame) {
        self.edition += 1;
        self.pair_count = 0;
        let mut pair_of = [0; 3];
        let mut previous = None;
        for (pair, &[dc, ac]) in pair_of.iter_mut().zip(frame.codes()) {
            let specs = Some((dc, ac));
            if specs != previous {
                self.pairs[self.pair_count].dc.rebuild(dc, true);
                self.pairs[self.pair_count].ac.rebuild(ac, false);
                self.pair_count += 1;
            }
            *pair = self.pair_count - 1;
            previous = specs;
        }
        for (pair, &component) in self.block_pairs.iter_mut().zip(frame.blocks().iter().cycle()) {
            *pair = pair_of[component];
        }
    }

    pub fn edition(&self) -> u64 {
        self.edition
    }

    pub fn pairs(&self) -> &[CodePair] {
        &self.pairs[..self.pair_count]
    }

    /// The number of the pair for each block of a chunk.
    pub fn block_pairs(&self) -> &[usize] {
        &self.block_pairs
    }

    /// The pair for a block of a chunk.
    #[inline]
    pub fn of_block(&self, block: usize) -> &CodePair {
        &self.pairs[self.block_pairs[block]]
    }
}

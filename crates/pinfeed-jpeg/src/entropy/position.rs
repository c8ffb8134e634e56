//! Where a lane stands within its chunk of blocks.
//!
//! A position names the coefficient last passed: 128 times one more than its block's number, plus 64,
//! plus its number in zigzag order. So any symbol moves a position without a branch. A run that is too
//! long for its block lands in the gap of 64 before the next, where every plan stops the lane.

/// The blocks that a lane reads between two stops: a whole number of MCUs of every kind.
pub const CHUNK: usize = 24;
pub const CHUNK_END: usize = before_block(CHUNK);
/// No advance takes a lane from within its chunk to this position or beyond.
pub const POSITIONS: usize = CHUNK_END + 65;

/// The advance of a DC symbol, which crosses the gap. An AC symbol's is its run of zeros plus one.
pub const INTO_BLOCK: i8 = 65;
/// The advance of the symbol that ends a block.
pub const TO_BLOCK_END: i8 = -1;

#[inline(always)]
pub fn advanced(position: usize, advance: i8) -> usize {
    // The top seven bits are all set for `TO_BLOCK_END`, and none for any other advance.
    let advance = i32::from(advance) as u32;
    ((position as u32).wrapping_add(advance) | advance >> 25) as usize
}

/// The position from which a chunk's `block` is read.
pub const fn before_block(block: usize) -> usize {
    128 * block + 127
}

/// The position after coefficient `k` of `block`.
pub const fn after_coefficient(block: usize, k: usize) -> usize {
    before_block(block) + INTO_BLOCK as usize + k
}

/// The block that a lane is about to read, is reading, or has overrun.
pub fn block_at(position: usize) -> usize {
    (position - 64) / 128 - usize::from(!is_before_block(position))
}

pub fn is_before_block(position: usize) -> bool {
    position % 128 == 127
}

pub fn is_overrun(position: usize) -> bool {
    position % 128 < 64
}

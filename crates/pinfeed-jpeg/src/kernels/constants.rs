//! The layout of a block, and the numbers that every instruction set computes with.

/// The 64 coefficients of a block, each at its [`slot`]. The DC coefficient is first.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Block(pub [i16; 64]);

impl Block {
    pub const ZERO: Self = Self([0; 64]);
}

// SAFETY: a block is 128 bytes of integers, with no padding.
unsafe impl bytemuck::Zeroable for Block {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Block {}

/// The frequencies in the pairs that the transform multiplies and adds together.
pub const PAIRED: [usize; 8] = [0, 4, 2, 6, 1, 3, 5, 7];

/// Where a block keeps a coefficient. Each quarter interleaves one pair of rows, with the columns in
/// [`PAIRED`] order, so that the vector transform starts without a shuffle.
pub const fn slot(row: usize, column: usize) -> usize {
    const RANK: [usize; 8] = [0, 4, 2, 5, 1, 6, 3, 7];
    RANK[row] / 2 * 16 + RANK[column] * 2 + RANK[row] % 2
}

/// The slot of each coefficient, in zigzag order.
pub(crate) const SLOTS: [usize; 64] = {
    let mut slots = [0; 64];
    let (mut k, mut row, mut column) = (0, 0, 0);
    while k < 64 {
        slots[k] = slot(row, column);
        (row, column) = match ((row + column) % 2 == 0, row, column) {
            (true, _, 7) | (false, ..7, 0) => (row + 1, column),
            (true, 0, _) | (false, 7, _) => (row, column + 1),
            (true, ..) => (row - 1, column + 1),
            (false, ..) => (row + 1, column - 1),
        };
        k += 1;
    }
    slots
};

/// What frequency `f` adds to output `n` of a one-dimensional transform, at `[n][f]`, in 13-bit fixed point.
/// Output `7 - n` is the same with the odd frequencies negated.
///
/// These are the products of libjpeg's accurate integer transform, multiplied out. That transform rounds
/// only at the end of each pass, so the results are the same.
pub const BASIS: [[i16; 8]; 4] = [
    [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
    [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
    [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
    [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
];

/// The pass down the columns keeps two bits of fraction.
pub const COLUMN_SHIFT: i32 = 11;
pub const COLUMN_BIAS: i32 = 1 << (COLUMN_SHIFT - 1);
/// The pass along the rows drops them, divides by 8, and centres the samples on 128.
pub const ROW_SHIFT: i32 = 18;
pub const ROW_BIAS: i32 = (1 << (ROW_SHIFT - 1)) + (128 << ROW_SHIFT);

/// JFIF's colour matrix in 16-bit fixed point, rounded as libjpeg rounds it.
pub const RED_FROM_CR: i32 = 91_881;
pub const GREEN_FROM_CB: i32 = -22_554;
pub const GREEN_FROM_CR: i32 = -46_802;
pub const BLUE_FROM_CB: i32 = 116_130;

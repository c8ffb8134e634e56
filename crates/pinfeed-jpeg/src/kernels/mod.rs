//! The arithmetic, once for each instruction set. All sets give the same bytes for every input.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

/// The instructions that a [`Decoder`](crate::Decoder) uses. Only sets that this processor has can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstructionSet(Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Set {
    Portable,
    /// Made only once `avx2::is_available` has said so.
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

impl InstructionSet {
    /// Plain Rust, which runs anywhere.
    pub const PORTABLE: Self = Self(Set::Portable);

    /// The fastest set that this processor has.
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if avx2::is_available() {
            return Self(Set::Avx2);
        }
        Self::PORTABLE
    }

    /// Every set that this processor has, slowest first.
    pub fn available() -> Vec<Self> {
        let mut sets = vec![Self::PORTABLE, Self::best()];
        sets.dedup();
        sets
    }

    /// Calls `work`, compiled for this set as far as it is inlined.
    #[inline(always)]
    pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            Set::Portable => portable::run(work),
            // SAFETY: the processor has the set, or this value would not exist.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { avx2::run(work) },
        }
    }

    /// Dequantises `block`, and writes its 8 lines of 8 samples `stride` bytes apart.
    #[inline(always)]
    pub(crate) fn inverse_dct(self, block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
        match self.0 {
            Set::Portable => portable::inverse_dct(block, quantisation, samples, stride),
            // SAFETY: the processor has the set, or this value would not exist.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { avx2::inverse_dct(block, quantisation, samples, stride) },
        }
    }

    /// Converts one line. All four slices are equally long.
    #[inline(always)]
    pub(crate) fn to_rgb(self, y: &[u8], cb: &[u8], cr: &[u8], rgb: &mut [[u8; 3]]) {
        match self.0 {
            Set::Portable => portable::to_rgb(y, cb, cr, rgb),
            // SAFETY: the processor has the set, or this value would not exist.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { avx2::to_rgb(y, cb, cr, rgb) },
        }
    }
}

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
const PAIRED: [usize; 8] = [0, 4, 2, 6, 1, 3, 5, 7];

/// Where a block keeps a coefficient. Each quarter interleaves one pair of rows, with the columns in
/// [`PAIRED`] order, so that the vector transform starts without a shuffle.
const fn slot(row: usize, column: usize) -> usize {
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
const BASIS: [[i16; 8]; 4] = [
    [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
    [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
    [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
    [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
];

/// The pass down the columns keeps two bits of fraction.
const COLUMN_SHIFT: i32 = 11;
const COLUMN_BIAS: i32 = 1 << (COLUMN_SHIFT - 1);
/// The pass along the rows drops them, divides by 8, and centres the samples on 128.
const ROW_SHIFT: i32 = 18;
const ROW_BIAS: i32 = (1 << (ROW_SHIFT - 1)) + (128 << ROW_SHIFT);

/// JFIF's colour matrix in 16-bit fixed point, rounded as libjpeg rounds it.
const RED_FROM_CR: i32 = 91_881;
const GREEN_FROM_CB: i32 = -22_554;
const GREEN_FROM_CR: i32 = -46_802;
const BLUE_FROM_CB: i32 = 116_130;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_converts_every_chroma_pair_alike() {
        let cb: Vec<u8> = (0..=255).collect();
        for (y, cr) in [0, 77, 128, 255].into_iter().flat_map(|y| (0..=255).map(move |cr| (y, cr))) {
            let convert = |set: InstructionSet| {
                let mut rgb = [[0; 3]; 256];
                set.to_rgb(&[y; 256], &cb, &[cr; 256], &mut rgb);
                rgb
            };
            assert_eq!(convert(InstructionSet::best()), convert(InstructionSet::PORTABLE), "Y {y}, Cr {cr}");
        }
    }

    #[test]
    fn every_set_transforms_overflowing_blocks_alike() {
        let mut state = 1u32;
        for round in 0..4000 {
            let mut draw = |shift: usize| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (state >> 16) as i16 >> shift
            };
            let block = Block(std::array::from_fn(|_| draw(round % 16)));
            let quantisation = Block(std::array::from_fn(|_| draw(round / 16 % 16)));
            let transform = |set: InstructionSet| {
                let mut samples = [0; 64];
                set.inverse_dct(&block, &quantisation, &mut samples, 8);
                samples
            };
            assert_eq!(
                transform(InstructionSet::best()),
                transform(InstructionSet::PORTABLE),
                "round {round}"
            );
        }
    }
}

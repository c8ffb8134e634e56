//! The arithmetic, once for each instruction set. All sets give the same bytes for every input.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod constants;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod reduced;

pub(crate) use constants::{Block, SLOTS};

/// The instructions that a [`Decoder`](crate::Decoder) uses. Only sets that this processor has can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstructionSet(pinfeed_simd::InstructionSet);

impl InstructionSet {
    /// Plain Rust, which runs anywhere.
    pub const PORTABLE: Self = Self(pinfeed_simd::InstructionSet::PORTABLE);

    /// The widest set that this processor has, or the one that `PINFEED_INSTRUCTION_SET` names.
    pub fn best() -> Self {
        Self(pinfeed_simd::InstructionSet::best())
    }

    /// Every set that this processor has, from the portable one to the widest.
    pub fn available() -> Vec<Self> {
        pinfeed_simd::InstructionSet::available().into_iter().map(Self).collect()
    }

    /// Calls `work`, compiled for this set as far as it is inlined.
    #[inline(always)]
    pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.run(work)
    }

    /// Dequantises `block`, and writes its 8 lines of 8 samples `stride` bytes apart.
    #[inline(always)]
    pub(crate) fn inverse_dct(self, block: &Block, quantisation: &Block, samples: &mut [u8], stride: usize) {
        #[cfg(target_arch = "x86_64")]
        if self.0.has_avx2() {
            // SAFETY: the processor has AVX2, as was just checked.
            return unsafe { avx2::inverse_dct(block, quantisation, samples, stride) };
        }
        #[cfg(target_arch = "aarch64")]
        if self.0.has_neon() {
            // SAFETY: the processor has NEON, as was just checked.
            return unsafe { neon::inverse_dct(block, quantisation, samples, stride) };
        }
        portable::inverse_dct(block, quantisation, samples, stride);
    }

    /// As [`inverse_dct`](Self::inverse_dct), to `side` lines of as many samples: 4, 2 or 1.
    #[inline(always)]
    pub(crate) fn reduced_dct(
        self,
        side: usize,
        block: &Block,
        quantisation: &Block,
        samples: &mut [u8],
        stride: usize,
    ) {
        #[cfg(target_arch = "x86_64")]
        if self.0.has_avx2() && side > 1 {
            // SAFETY: the processor has AVX2, as was just checked.
            return unsafe {
                match side {
                    4 => avx2::reduced_dct::<4>(block, quantisation, samples, stride),
                    _ => avx2::reduced_dct::<2>(block, quantisation, samples, stride),
                }
            };
        }
        reduced::inverse_dct(side, block, quantisation, samples, stride);
    }

    /// Converts one line. All four slices are equally long.
    #[inline(always)]
    pub(crate) fn to_rgb(self, y: &[u8], cb: &[u8], cr: &[u8], rgb: &mut [[u8; 3]]) {
        #[cfg(target_arch = "x86_64")]
        if self.0.has_avx2() {
            // SAFETY: the processor has AVX2, as was just checked.
            return unsafe { avx2::to_rgb(y, cb, cr, rgb) };
        }
        #[cfg(target_arch = "aarch64")]
        if self.0.has_neon() {
            // SAFETY: the processor has NEON, as was just checked.
            return unsafe { neon::to_rgb(y, cb, cr, rgb) };
        }
        portable::to_rgb(y, cb, cr, rgb);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_alike<T: PartialEq + std::fmt::Debug>(
        case: impl std::fmt::Debug,
        run: impl Fn(InstructionSet) -> T,
    ) {
        let expected = run(InstructionSet::PORTABLE);
        for &set in &InstructionSet::available()[1..] {
            assert_eq!(
                set.run(
                    #[inline(always)]
                    || run(set)
                ),
                expected,
                "{set:?}, {case:?}"
            );
        }
    }

    #[test]
    fn every_set_converts_every_colour_alike() {
        let cb: Vec<u8> = (0..=255).collect();
        for (y, cr) in (0..=255).flat_map(|y| (0..=255).map(move |cr| (y, cr))) {
            assert_alike((y, cr), |set| {
                let mut rgb = [[0; 3]; 256];
                set.to_rgb(&[y; 256], &cb, &[cr; 256], &mut rgb);
                rgb
            });
        }
    }

    #[test]
    fn every_set_converts_lines_of_any_length_alike() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in 0..100 {
            let [y, cb, cr]: [Vec<u8>; 3] = [(); 3].map(|()| (0..length).map(|_| rng.u8(..)).collect());
            assert_alike(length, |set| {
                let mut rgb = [[7; 3]; 100];
                set.to_rgb(&y, &cb, &cr, &mut rgb[..length]);
                rgb
            });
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
            assert_alike(round, |set| {
                let mut samples = [[7; 128]; 3];
                set.inverse_dct(&block, &quantisation, &mut samples[0], 8 + round % 7);
                set.reduced_dct(4, &block, &quantisation, &mut samples[1], 4 + round % 7);
                set.reduced_dct(2, &block, &quantisation, &mut samples[2], 2 + round % 7);
                samples
            });
        }
    }
}

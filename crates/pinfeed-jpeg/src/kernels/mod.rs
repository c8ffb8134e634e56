//! The arithmetic, once for each instruction set. All sets give the same bytes for every input.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod constants;
mod portable;

pub(crate) use constants::{Block, SLOTS, slot};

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

//! Changing the sample rate with a sinc in a Hann window, as torchaudio does by default.

use std::f64::consts::PI;
use std::ops::Range;

use pinfeed_simd::InstructionSet;

use crate::lanes::{LANES, Lanes};

/// torchaudio's `lowpass_filter_width` and `rolloff`.
const ZERO_CROSSINGS: f64 = 6.0;
const ROLLOFF: f64 = 0.99;

/// `from` samples become `to`, in lowest terms.
#[derive(Clone, Copy, PartialEq)]
pub struct Ratio {
    from: u64,
    to: u64,
}

impl Ratio {
    pub fn new(from: u32, to: u32) -> Self {
        let (mut divisor, mut rest) = (from, to);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { from: (from / divisor).into(), to: (to / divisor).into() }
    }

    pub fn len_after(self, len: u64) -> u64 {
        (len * self.to).div_ceil(self.from)
    }

    /// The samples that make those in `output`, which is not empty. They may lie beyond the sound's ends.
    pub fn input_for(self, output: Range<u64>) -> Range<i64> {
        let first_tap = |sample: u64| (sample * self.from / self.to) as i64 + 1 - self.reach() as i64;
        first_tap(output.start)..first_tap(output.end - 1) + (self.vectors() * LANES) as i64
    }

    /// As a share of the input's highest frequency.
    fn cutoff(self) -> f64 {
        self.from.min(self.to) as f64 * ROLLOFF / self.from as f64
    }

    /// How many input samples on each side of an output sample have a weight.
    fn reach(self) -> usize {
        libm::ceil(ZERO_CROSSINGS / self.cutoff()) as usize
    }

    fn vectors(self) -> usize {
        (2 * self.reach()).div_ceil(LANES)
    }
}

pub struct Resampler {
    pub ratio: Ratio,
    /// The weights for each of the `to` places that an output sample can have between two input samples.
    weights: Vec<Lanes>,
}

impl Resampler {
    pub fn new(ratio: Ratio) -> Self {
        let (cutoff, reach, vectors) = (ratio.cutoff(), ratio.reach() as f64, ratio.vectors());
        let weight = |place: usize, tap: usize| {
            let crossings = (tap as f64 + 1.0 - reach - place as f64 / ratio.to as f64) * cutoff;
            if crossings.abs() >= ZERO_CROSSINGS {
                return 0.0;
            }
            let (angle, window) = (crossings * PI, libm::cos(crossings * PI / ZERO_CROSSINGS / 2.0));
            let sinc = if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle };
            (sinc * window * window * cutoff) as f32
        };
        let vector =
            |at: usize| Lanes(std::array::from_fn(|lane| weight(at / vectors, at % vectors * LANES + lane)));
        Self { ratio, weights: (0..ratio.to as usize * vectors).map(vector).collect() }
    }

    /// Writes one channel's samples from `start` on to every `stride`th of `output`.
    ///
    /// `input` holds what [`Ratio::input_for`] names.
    pub fn apply(&self, set: InstructionSet, input: &[f32], start: u64, output: &mut [f32], stride: usize) {
        let (Ratio { from, to }, vectors) = (self.ratio, self.ratio.vectors());
        let (whole_step, part_step, places) = ((from / to) as usize, (from % to) as usize, to as usize);
        let (mut first_tap, mut place) = (0, (start * from % to) as usize);
        set.run(
            #[inline(always)]
            || {
                for value in output.iter_mut().step_by(stride) {
                    let taps = input[first_tap..][..vectors * LANES].as_chunks().0;
                    let mut sum = Lanes::default();
                    for (&taps, &weights) in taps.iter().zip(&self.weights[place * vectors..][..vectors]) {
                        sum = sum + Lanes(taps) * weights;
                    }
                    *value = sum.sum();
                    let carries = place + part_step >= places;
                    first_tap += whole_step + usize::from(carries);
                    place = place + part_step - if carries { places } else { 0 };
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let mut rng = Rng::new(0);
        for (from, to) in [(44_100, 16_000), (8000, 16_000), (16_000, 22_050)] {
            let resampler = Resampler::new(Ratio::new(from, to));
            let input: Vec<f32> = resampler.ratio.input_for(7..507).map(|_| rng.normal() as f32).collect();
            let bits = |set| {
                let mut output = [0.0; 500];
                resampler.apply(set, &input, 7, &mut output, 1);
                output.map(f32::to_bits)
            };
            for set in InstructionSet::available() {
                assert_eq!(bits(set), bits(InstructionSet::PORTABLE), "{set}");
            }
        }
    }
}

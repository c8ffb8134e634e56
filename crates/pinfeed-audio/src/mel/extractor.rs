//! From samples to features, eight frames at a time.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

use pinfeed_core::{Error, Result};
use pinfeed_simd::InstructionSet;

use super::MelOptions;
use super::bank::Filter;
use super::fft::{Complex, Fft};
use crate::lanes::{LANES, Lanes};

/// The window and the filters for [`Sound::log_mel`](crate::Sound::log_mel). Make it once; clones share them.
///
/// It comes from [`whisper`](Self::whisper) or from [`MelOptions`].
#[derive(Clone)]
pub struct Mel(Arc<Tables>);

struct Tables {
    options: MelOptions,
    /// As long as a frame.
    window: Vec<f32>,
    fft: Fft,
    filters: Vec<Filter>,
}

impl MelOptions {
    /// Checks the options, and computes the window and the filters.
    pub fn build(self) -> Result<Mel> {
        self.check().map_err(Error::argument)?;
        let (size, len) = (self.fft_size, self.window_len());
        let mut window = vec![0.0; size];
        for (at, weight) in window[(size - len) / 2..][..len].iter_mut().enumerate() {
            *weight = (0.5 - 0.5 * libm::cos(TAU * at as f64 / len as f64)) as f32;
        }
        let filter = |corners: &[f64]| {
            let height = if self.has_equal_areas { 2.0 / (corners[2] - corners[0]) } else { 1.0 };
            Filter::triangle(
                from_fn(|at| corners[at]),
                height,
                size / 2 + 1,
                f64::from(self.rate) / size as f64,
            )
        };
        let filters = self.scale.corners(self.frequencies, self.bins).windows(3).map(filter).collect();
        Ok(Mel(Arc::new(Tables { options: self, window, fft: Fft::new(size), filters })))
    }
}

impl Mel {
    /// Whisper's features, with 80 `bins`, or 128 for large-v3. The model wants 30 s, with time last:
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use pinfeed_audio::{Mel, Sound};
    /// # let sound = Sound::from_samples(vec![0.0; 8000], 1, 8000)?;
    /// let mel = Mel::whisper(80)?;
    /// let features = sound.resample(16_000).pad_or_trim(Duration::from_secs(30)).log_mel(&mel).time_last();
    /// assert_eq!(features.shape(), [80, 3000]);
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn whisper(bins: usize) -> Result<Self> {
        MelOptions::whisper(bins).build()
    }

    /// The rate to which sounds are resampled, in hertz.
    pub fn sample_rate(&self) -> u32 {
        self.0.options.rate
    }

    /// The number of filters.
    pub fn bins(&self) -> usize {
        self.0.options.bins
    }

    /// The samples that are mirrored at each end.
    pub(super) fn margin(&self) -> usize {
        if self.0.options.is_centered { self.0.window.len() / 2 } else { 0 }
    }

    pub(super) fn frames_in(&self, samples: usize) -> usize {
        let options = &self.0.options;
        let Some(spare) = (samples + 2 * self.margin()).checked_sub(options.fft_size) else { return 0 };
        spare / options.hop_len() + usize::from(!options.drops_last_frame)
    }

    /// `samples` has its margins, and `features` room for the frames that it holds.
    pub(super) fn extract(
        &self,
        set: InstructionSet,
        samples: &[f32],
        features: &mut [f32],
        is_time_last: bool,
    ) {
        let Tables { options, window, filters, .. } = &*self.0;
        let (size, hop, bins, frames) =
            (window.len(), options.hop_len(), filters.len(), features.len() / filters.len());
        let (mut points, mut power) = (vec![Complex::default(); size], vec![Lanes::default(); size / 2 + 1]);
        let mut sums = vec![Lanes::default(); bins];
        for first in (0..frames).step_by(LANES) {
            let count = LANES.min(frames - first);
            // Whisper's sounds are mostly padding.
            if samples[first * hop..][..(count - 1) * hop + size].chunks(64).all(is_silent) {
                sums.fill(Lanes::default());
            } else {
                let block = from_fn(|lane| &samples[(first + lane.min(count - 1)) * hop..][..size]);
                self.0.filter(set, block, &mut points, &mut power, &mut sums);
            }
            if is_time_last {
                for (row, sums) in features.chunks_exact_mut(frames).zip(&sums) {
                    match row[first..].first_chunk_mut() {
                        Some(whole) => *whole = sums.0,
                        None => row[first..].copy_from_slice(&sums.0[..count]),
                    }
                }
            } else {
                for (lane, row) in features[first * bins..].chunks_exact_mut(bins).take(LANES).enumerate() {
                    row.iter_mut().zip(&sums).for_each(|(value, sums)| *value = sums.0[lane]);
                }
            }
        }
        set.run(
            #[inline(always)]
            || options.log.apply(features, options.is_magnitude),
        );
    }
}

fn is_silent(samples: &[f32]) -> bool {
    samples.iter().fold(0, |bits, sample| bits | sample.to_bits()) == 0
}

impl Tables {
    /// Sets each filter's `sums` for the frames of `block`. `points` and `power` are room to work in.
    fn filter(
        &self,
        set: InstructionSet,
        block: [&[f32]; LANES],
        points: &mut [Complex],
        power: &mut [Lanes],
        sums: &mut [Lanes],
    ) {
        set.run(
            #[inline(always)]
            || {
                let (pairs, spare) = points.split_at_mut(self.window.len() / 2);
                let block = block.map(|frame| &frame.as_chunks::<2>().0[..pairs.len()]);
                for (at, (pair, &[even, odd])) in pairs.iter_mut().zip(self.window.as_chunks().0).enumerate()
                {
                    pair.re = Lanes(from_fn(|lane| block[lane][at][0])) * even;
                    pair.im = Lanes(from_fn(|lane| block[lane][at][1])) * odd;
                }
                self.fft.power(pairs, spare, power);
                if self.options.is_magnitude {
                    power.iter_mut().for_each(|line| line.0 = line.0.map(f32::sqrt));
                }
                for (sums, filter) in sums.iter_mut().zip(&self.filters) {
                    let mut sum = Lanes::default();
                    for (&line, &weight) in power[filter.first..].iter().zip(&filter.weights) {
                        sum = sum + line * weight;
                    }
                    *sums = sum;
                }
            },
        );
    }
}

impl fmt::Debug for Mel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mel").field(&self.0.options).finish()
    }
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let mut rng = Rng::new(0);
        let samples: Vec<f32> = (0..5000).map(|_| rng.normal() as f32).collect();
        for options in [MelOptions::whisper(80), MelOptions::new(16_000).fft_size(420).magnitudes(true)] {
            let mel = options.build().unwrap();
            let bits = |set| {
                let mut features = vec![0.0; 19 * mel.bins()];
                mel.extract(set, &samples, &mut features, false);
                features.into_iter().map(f32::to_bits).collect::<Vec<_>>()
            };
            for set in InstructionSet::available() {
                assert!(bits(set) == bits(InstructionSet::PORTABLE), "{set}");
            }
        }
    }
}

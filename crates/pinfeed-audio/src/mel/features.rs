//! A sound's features, as a sample.

use pinfeed_core::internal::{ColumnSpec, ListItem, SingleColumn, single_column_sample};
use pinfeed_core::{BoxError, Context, DType, Result, Scratch};
use pinfeed_simd::InstructionSet;

use super::Mel;
use crate::limits;
use crate::sound::{Sound, Workspace, compute_now};

/// A sound's log-mel features, not yet computed. In a batch they are an f32 tensor `[N, frames, bins]`.
#[derive(Clone, Debug)]
pub struct LogMel {
    sound: Sound,
    mel: Mel,
    is_time_last: bool,
}

impl Sound {
    /// Its log-mel features, after mixing it to mono and resampling it to the rate of `mel`.
    #[must_use]
    pub fn log_mel(self, mel: &Mel) -> LogMel {
        let is_time_last = self.is_time_last;
        LogMel { sound: self.mono().resample(mel.sample_rate()), mel: mel.clone(), is_time_last }
    }
}

impl LogMel {
    /// Gives them the shape that Whisper and torchaudio have, `[bins, frames]`.
    ///
    /// [`Padded`](pinfeed_core::Padded) fills up the first axis, so leave this out where lengths differ.
    #[must_use]
    pub fn time_last(self) -> Self {
        Self { is_time_last: true, ..self }
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.mel.frames_in(self.sound.len())
    }

    /// `[frames, bins]`; after [`time_last`](Self::time_last), `[bins, frames]`.
    pub fn shape(&self) -> [usize; 2] {
        if self.is_time_last { [self.mel.bins(), self.frames()] } else { [self.frames(), self.mel.bins()] }
    }

    /// Computes them now, and returns them in the order of their [`shape`](Self::shape).
    pub fn to_values(&self, ctx: &mut Context) -> Result<Vec<f32>> {
        compute_now(self, self.frames() * self.mel.bins(), ctx)
    }
}

impl SingleColumn for LogMel {
    type Element = f32;

    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        self.sound.check()?;
        limits::check_values(self.frames() as u64, self.mel.bins())
            .map_err(|cause| self.sound.blame(cause))?;
        Ok(ColumnSpec::new(DType::F32, &self.shape()))
    }

    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        if row.is_empty() {
            return Ok(());
        }
        let (len, margin) = (self.sound.len(), self.mel.margin());
        scratch.get::<Workspace>().with_buffer(len + 2 * margin, |workspace, samples| {
            self.sound.render(&mut samples[margin..][..len], workspace)?;
            mirror(samples, margin);
            self.mel.extract(
                InstructionSet::best(),
                samples,
                bytemuck::cast_slice_mut(row),
                self.is_time_last,
            );
            Ok(())
        })
    }
}

/// Fills both margins with mirror images of what lies between them, to and fro if that is short, as numpy does.
fn mirror(samples: &mut [f32], margin: usize) {
    let (first, last) = (margin, samples.len() - margin - 1);
    if first > last {
        return samples.fill(0.0);
    }
    // Each step reads what an earlier one wrote, or the sound. One of a single sample is repeated.
    let turn = usize::from(first < last);
    for step in 1..=margin {
        samples[first - step] = samples[first + step * turn];
        samples[last + step] = samples[last - step * turn];
    }
}

single_column_sample!([] LogMel => f32);

impl ListItem for LogMel {}

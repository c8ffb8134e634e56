//! Computing a sound: each stage asks the one before it for just the span that it needs.

use std::ops::Range;

use pinfeed_core::internal::{ColumnSpec, ListItem, SingleColumn, decoding, keep_or, single_column_sample};
use pinfeed_core::{BoxError, Context, DType, ErrorKind, Result, Scratch};
use pinfeed_simd::InstructionSet;

use super::Sound;
use super::description::{Operation, Stage};
use crate::limits;
use crate::resample::{Ratio, Resampler};

const KEPT_RESAMPLERS: usize = 16;
/// A larger buffer is given back, or one long sound would hold its memory for good.
const MAX_KEPT_VALUES: usize = 4 << 20;

/// What a worker keeps from one sound to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    buffers: Vec<Vec<f32>>,
    resamplers: Vec<Resampler>,
}

impl Workspace {
    /// Lends `work` a buffer of `len` values, which are whatever an earlier sound left.
    pub fn with_buffer(
        &mut self,
        len: usize,
        work: impl FnOnce(&mut Self, &mut [f32]) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        let mut buffer = self.buffers.pop().unwrap_or_default();
        buffer.try_reserve_exact(len.saturating_sub(buffer.len()))?;
        buffer.resize(len.max(buffer.len()), 0.0);
        let result = work(self, &mut buffer[..len]);
        if buffer.len() <= MAX_KEPT_VALUES {
            self.buffers.push(buffer);
        }
        result
    }

    fn resampler(&mut self, ratio: Ratio) -> &Resampler {
        let place = self.resamplers.iter().position(|kept| kept.ratio == ratio).unwrap_or_else(|| {
            self.resamplers.truncate(KEPT_RESAMPLERS - 1);
            self.resamplers.insert(0, Resampler::new(ratio));
            0
        });
        &self.resamplers[place]
    }
}

/// The `len` values of `row`, outside any batch.
pub(crate) fn compute_now(row: &impl SingleColumn, len: usize, ctx: &mut Context) -> Result<Vec<f32>> {
    let compute = |ctx: &mut Context| -> Result<_, BoxError> {
        row.spec(ctx.scratch())?;
        let mut values = Vec::new();
        values.try_reserve_exact(len)?;
        values.resize(len, 0.0);
        row.write_row(bytemuck::cast_slice_mut(&mut values), ctx.scratch())?;
        Ok(values)
    };
    decoding(ctx, compute).map_err(|cause| keep_or(ErrorKind::Sample, cause))
}

impl Sound {
    /// Decodes and transforms the sound now, and returns its values in the order of its [`shape`](Self::shape).
    pub fn to_samples(&self, ctx: &mut Context) -> Result<Vec<f32>> {
        compute_now(self, self.len() * self.channels(), ctx)
    }

    /// Refuses a sound whose transforms cannot work, or that is too large at any stage.
    pub(crate) fn check(&self) -> Result<(), BoxError> {
        self.check_transforms()?;
        let mut len = self.signal().len;
        for depth in (0..=self.stages.len()).rev() {
            let (stages, signal) = (&self.stages[..depth], self.signal_after(&self.stages[..depth]));
            len = len.min(signal.len);
            limits::check_values(len, signal.channels).map_err(|cause| self.blame(cause))?;
            if let (Some(Stage { operation: Operation::Resample(ratio), .. }), 1..) = (stages.last(), len) {
                let input = ratio.input_for(0..len);
                len = input.start.abs_diff(input.end);
            }
        }
        Ok(())
    }

    /// Writes all samples, with their channels side by side. The sound must have passed [`check`](Self::check).
    pub(crate) fn render(&self, values: &mut [f32], workspace: &mut Workspace) -> Result<(), BoxError> {
        self.span(&self.stages, 0, values, workspace).map_err(|cause| self.blame(cause).into())
    }

    /// What `stages` give from the sample `start` on, with silence beyond their ends.
    fn span(
        &self,
        stages: &[Stage],
        start: i64,
        values: &mut [f32],
        workspace: &mut Workspace,
    ) -> Result<(), BoxError> {
        let signal = self.signal_after(stages);
        let len = (values.len() / signal.channels) as i64;
        let offset_of = |sample: i64| (sample - start).clamp(0, len) as usize * signal.channels;
        let inside = offset_of(0)..offset_of(signal.len as i64);
        values[..inside.start].fill(0.0);
        values[inside.end..].fill(0.0);
        if inside.is_empty() {
            return Ok(());
        }
        let (start, values) = (start.max(0), &mut values[inside]);
        let Some((stage, earlier)) = stages.split_last() else {
            return self.source.0.read(start as u64, values);
        };
        let channels = self.signal_after(earlier).channels;
        match stage.operation {
            Operation::Window(offset) => self.span(earlier, start + offset, values, workspace),
            Operation::Gain(factor) => {
                self.span(earlier, start, values, workspace)?;
                values.iter_mut().for_each(|value| *value *= factor);
                Ok(())
            }
            Operation::Mono | Operation::Channel(_) => {
                workspace.with_buffer(values.len() * channels, |workspace, all| {
                    self.span(earlier, start, all, workspace)?;
                    match stage.operation {
                        Operation::Channel(number) => pick(all, number, channels, values),
                        _ => mix(all, channels, values),
                    }
                    Ok(())
                })
            }
            Operation::Resample(ratio) => {
                let output = start as u64..start as u64 + (values.len() / channels) as u64;
                self.resampled(earlier, ratio, output, values, workspace)
            }
        }
    }

    fn resampled(
        &self,
        stages: &[Stage],
        ratio: Ratio,
        output: Range<u64>,
        values: &mut [f32],
        workspace: &mut Workspace,
    ) -> Result<(), BoxError> {
        let (input, channels) = (ratio.input_for(output.clone()), self.signal_after(stages).channels);
        let (len, set) = (input.start.abs_diff(input.end) as usize, InstructionSet::best());
        workspace.with_buffer(len * channels, |workspace, all| {
            self.span(stages, input.start, all, workspace)?;
            if channels == 1 {
                workspace.resampler(ratio).apply(set, all, output.start, values, 1);
                return Ok(());
            }
            workspace.with_buffer(len, |workspace, one| {
                for channel in 0..channels {
                    pick(all, channel, channels, one);
                    workspace.resampler(ratio).apply(
                        set,
                        one,
                        output.start,
                        &mut values[channel..],
                        channels,
                    );
                }
                Ok(())
            })
        })
    }
}

fn pick(all: &[f32], channel: usize, channels: usize, one: &mut [f32]) {
    one.iter_mut().zip(all.chunks_exact(channels)).for_each(|(value, frame)| *value = frame[channel]);
}

fn mix(all: &[f32], channels: usize, mono: &mut [f32]) {
    if channels == 2 {
        return mono
            .iter_mut()
            .zip(all.as_chunks().0)
            .for_each(|(value, [left, right])| *value = (left + right) / 2.0);
    }
    let frames = all.chunks_exact(channels);
    mono.iter_mut()
        .zip(frames)
        .for_each(|(value, frame)| *value = frame.iter().sum::<f32>() / channels as f32);
}

impl SingleColumn for Sound {
    type Element = f32;

    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        self.check()?;
        Ok(ColumnSpec::new(DType::F32, &self.shape()))
    }

    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        if row.is_empty() {
            return Ok(());
        }
        let (values, workspace, channels) = (bytemuck::cast_slice_mut(row), scratch.get(), self.channels());
        if !self.is_time_last || channels == 1 {
            return self.render(values, workspace);
        }
        workspace.with_buffer(values.len(), |workspace, all| {
            self.render(all, workspace)?;
            for (channel, one) in values.chunks_exact_mut(self.len()).enumerate() {
                pick(all, channel, channels, one);
            }
            Ok(())
        })
    }
}

single_column_sample!([] Sound => f32);

impl ListItem for Sound {}

//! Running a plan: backwards to find the pixels that each stage needs, then forwards to compute them.

use std::io;
use std::sync::Arc;

use pinfeed_core::{BoxError, Scratch};

use crate::decode::{Decoder, PixelSource};
use crate::effect::Effect;
use crate::extension::ImageExtension;
use crate::geometry::{Rect, Window};
use crate::memory::with_memory;
use crate::pixels::{self, Canvas, PixelBuffer, View};
use crate::plan::{Operation, Plan, Stage};
use crate::resize::Resizer;

/// The most that a resize, a quarter turn or a sharpening allocates for each pixel along its input's sides.
const BYTES_A_SIDE_PIXEL: usize = 16;

/// A worker's decoder and buffers.
pub struct Renderer {
    extension: Arc<ImageExtension>,
    decoder: Decoder,
    /// One for each stage of the longest plan so far.
    work: Vec<StageWork>,
    /// The results between stages, in turn.
    between: [PixelBuffer; 2],
    /// The result of a warp or an effect, before it is cropped, padded or flipped.
    unwindowed: PixelBuffer,
}

impl Renderer {
    /// The worker's renderer, made on first use.
    #[inline]
    pub fn of(scratch: &mut Scratch) -> Result<&mut Self, BoxError> {
        if scratch.get::<Option<Self>>().is_none() {
            let extension = pinfeed_core::internal::extension_of::<ImageExtension>(scratch)?;
            let buffers = &extension.buffers;
            *scratch.get() = Some(Self {
                decoder: Decoder::new(buffers),
                work: Vec::new(),
                between: [buffers.buffer(), buffers.buffer()],
                unwindowed: buffers.buffer(),
                extension,
            });
        }
        Ok(scratch.get::<Option<Self>>().as_mut().expect("it was just made"))
    }

    pub fn pixel_limit(&self) -> u64 {
        self.extension.pixel_limit()
    }

    /// Sets `out` to the pixels that `plan` makes of `source`.
    pub fn render(&mut self, source: &PixelSource, plan: &Plan, out: &mut [u8]) -> Result<(), BoxError> {
        let (skipped, first) = self.prepare(plan)?;
        let stages = &plan.stages[skipped..];
        let [mut current, mut next] = self.between.each_mut();
        let bytes_of = |window: &Window, stage: &Stage| window.pixels() * stage.channels;

        // A damaged file is an error even where none of it shows.
        let region = if first.is_black() { Rect::whole(1, 1) } else { first.kept() };
        let kept = self.decoder.region(source, &region, &self.extension)?;
        let draw =
            |out: &mut [u8]| if first.is_black() { out.fill(0) } else { pixels::copy(kept, &first, out) };
        let Some(first_stage) = stages.first() else {
            draw(out);
            return Ok(());
        };
        // The window whose pixels are in `current`, unless the next stage can read the source itself.
        let mut buffered = (!first.is_plain()).then_some(first);
        if buffered.is_some() {
            draw(current.take(bytes_of(&first, first_stage))?);
        }
        for (number, (work, stage)) in self.work[skipped..].iter_mut().zip(stages).enumerate() {
            let input = match buffered {
                Some(window) => View::packed(
                    current.take(bytes_of(&window, stage))?,
                    window.y.len(),
                    window.x.len(),
                    stage.channels,
                ),
                None => kept,
            };
            let out = match stages.get(number + 1) {
                Some(later) => next.take(bytes_of(&work.output, later))?,
                None => &mut *out,
            };
            work.run(&stage.operation, input, out, &mut self.unwindowed)?;
            buffered = Some(work.output);
            std::mem::swap(&mut current, &mut next);
        }
        Ok(())
    }

    /// Returns how many stages need not run, and the window that the first of the others reads. It is
    /// all black, or else it looks at the source and no stage is skipped.
    #[inline]
    fn prepare(&mut self, plan: &Plan) -> io::Result<(usize, Window)> {
        if self.work.len() < plan.stages.len() {
            self.work.resize_with(plan.stages.len(), StageWork::default);
        }
        let (mut skipped, mut window) = (plan.stages.len(), plan.window);
        while skipped > 0 && !window.is_black() {
            skipped -= 1;
            window = self.work[skipped].prepare(&plan.stages[skipped], window)?;
        }
        Ok((skipped, window))
    }
}

/// One stage's share of the work on one image.
#[derive(Default)]
struct StageWork {
    /// The part of the stage's result that later stages need.
    output: Window,
    /// The part of the stage's input that it is given.
    region: Rect,
    resizer: Resizer,
}

impl StageWork {
    /// Returns the part of the stage's input that `output` needs.
    fn prepare(&mut self, stage: &Stage, output: Window) -> io::Result<Window> {
        let from = (stage.input.y.len(), stage.input.x.len());
        self.output = output;
        self.region = match stage.operation {
            Operation::Resize { height, width, filter } => {
                self.resizer.prepare(filter, from, (height, width), &output)?
            }
            Operation::Transpose => Rect { x: output.y.kept(), y: output.x.kept() },
            Operation::Effect(ref effect) if effect.is_pointwise() => output.kept(),
            Operation::Effect(_) | Operation::Warp(_) => Rect::whole(from.0, from.1),
        };
        Ok(stage.input.narrowed(&self.region))
    }

    fn run(
        &mut self,
        operation: &Operation,
        input: View<'_>,
        out: &mut [u8],
        spare: &mut PixelBuffer,
    ) -> io::Result<()> {
        let lines = BYTES_A_SIDE_PIXEL * (input.height + input.width + self.output.x.len());
        match operation {
            Operation::Resize { .. } => with_memory(lines, || {
                self.resizer.run(input, Canvas::inside(&self.output, input.channels, out))
            }),
            Operation::Transpose => with_memory(lines, || pixels::transpose(input, &self.output, out)),
            Operation::Warp(warp) => self.through_window(out, spare, 0, |all| warp.apply(input, all)),
            Operation::Effect(effect) => {
                let bytes = if matches!(effect, Effect::Sharpness(_)) { lines } else { 0 };
                self.through_window(out, spare, bytes, |all| effect.apply(input, &self.region, all))
            }
        }
    }

    /// Has `compute`, which allocates `bytes`, set all pixels of the region. Sets `out` to what the output
    /// window shows of them.
    fn through_window(
        &self,
        out: &mut [u8],
        spare: &mut PixelBuffer,
        bytes: usize,
        compute: impl FnOnce(&mut [u8]),
    ) -> io::Result<()> {
        let Self { output, region, .. } = self;
        if output.is_plain() && output.kept() == *region {
            return with_memory(bytes, || compute(out));
        }
        let channels = out.len() / output.pixels();
        let all = spare.take(region.pixels() * channels)?;
        with_memory(bytes, || compute(all))?;
        let all = View::packed(all, region.y.len(), region.x.len(), channels);
        pixels::copy(all.crop(&output.kept().within(region)), output, out);
        Ok(())
    }
}

//! Running a plan: backwards to find the pixels that each stage needs, then forwards to compute them.

use std::io;
use std::sync::Arc;

use pinfeed_core::{BoxError, Scratch};

use crate::decode::{Decoder, PixelSource};
use crate::effect::{Effect, WeightedSum};
use crate::extension::ImageExtension;
use crate::geometry::{Rect, Window};
use crate::memory::with_memory;
use crate::pixels::{self, BufferPool, Canvas, PixelBuffer, View};
use crate::plan::{Chain, Operation, Plan, Stage};
use crate::reduce::reduced;
use crate::resize::Resizer;

/// The most that a resize, a quarter turn or a sharpening allocates for each pixel along its input's sides.
const BYTES_A_SIDE_PIXEL: usize = 16;

/// A worker's decoder and buffers.
pub struct Renderer {
    extension: Arc<ImageExtension>,
    decoder: Decoder,
    runner: PlanRunner,
}

impl Renderer {
    /// The worker's renderer, made on first use.
    #[inline]
    pub fn of(scratch: &mut Scratch) -> Result<&mut Self, BoxError> {
        if scratch.get::<Option<Self>>().is_none() {
            let extension = pinfeed_core::internal::extension_of::<ImageExtension>(scratch)?;
            let buffers = &extension.buffers;
            *scratch.get() =
                Some(Self { decoder: Decoder::new(buffers), runner: PlanRunner::new(buffers), extension });
        }
        Ok(scratch.get::<Option<Self>>().as_mut().expect("it was just made"))
    }

    pub fn pixel_limit(&self) -> u64 {
        self.extension.pixel_limit()
    }

    /// Sets `out` to the pixels that `plan` makes of `source`.
    pub fn render(&mut self, source: &PixelSource, plan: &Plan, out: &mut [u8]) -> Result<(), BoxError> {
        if self.extension.may_reduce()
            && let Some(file) = source.file().filter(|file| file.seekable().is_some())
            && let Some((halvings, plan)) = reduced(plan)
        {
            let start = self.runner.prepare(&plan)?;
            let kept =
                self.decoder.reduced_region(file, halvings, &start.region(), self.extension.index())?;
            return Ok(self.runner.run(&plan, start, kept, out)?);
        }
        let start = self.runner.prepare(plan)?;
        let kept = self.decoder.region(source, &start.region(), &self.extension)?;
        Ok(self.runner.run(plan, start, kept, out)?)
    }
}

/// Where the work on a plan starts.
#[derive(Clone, Copy)]
struct Start {
    /// How many stages need not run.
    skipped: usize,
    /// What the first of the others reads. It is all black, or else it looks at the source and no stage
    /// is skipped.
    first: Window,
}

impl Start {
    /// The part of the source to read. A damaged file is an error even where none of it shows.
    #[inline]
    fn region(&self) -> Rect {
        if self.first.is_black() { Rect::whole(1, 1) } else { self.first.kept() }
    }
}

/// The buffers with which one plan runs.
struct PlanRunner {
    /// One for each stage of the longest plan so far.
    work: Vec<StageWork>,
    /// The results between stages, in turn.
    between: [PixelBuffer; 2],
    shared: SharedWork,
}

/// What each stage may use while it runs.
struct SharedWork {
    /// A result before it is cropped, padded or flipped, or a resize between its passes.
    spare: PixelBuffer,
    /// Made on first use, from `pool`.
    mixer: Option<Box<ChainMixer>>,
    pool: BufferPool,
}

impl PlanRunner {
    fn new(pool: &BufferPool) -> Self {
        let shared = SharedWork { spare: pool.buffer(), mixer: None, pool: pool.clone() };
        Self { work: Vec::new(), between: [pool.buffer(), pool.buffer()], shared }
    }

    /// Sets `out` to what the [prepared](Self::prepare) `plan` makes of `kept`, the region of its `start`.
    #[inline]
    fn run(&mut self, plan: &Plan, start: Start, kept: View<'_>, out: &mut [u8]) -> io::Result<()> {
        let Start { skipped, first } = start;
        let stages = &plan.stages[skipped..];
        let [mut current, mut next] = self.between.each_mut();
        let bytes_of = |window: &Window, stage: &Stage| window.pixels() * stage.channels;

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
            work.run(&stage.operation, input, out, &mut self.shared)?;
            buffered = Some(work.output);
            std::mem::swap(&mut current, &mut next);
        }
        Ok(())
    }

    #[inline]
    fn prepare(&mut self, plan: &Plan) -> io::Result<Start> {
        if self.work.len() < plan.stages.len() {
            self.work.resize_with(plan.stages.len(), StageWork::default);
        }
        let (mut skipped, mut window) = (plan.stages.len(), plan.window);
        while skipped > 0 && !window.is_black() {
            skipped -= 1;
            window = self.work[skipped].prepare(&plan.stages[skipped], window)?;
        }
        Ok(Start { skipped, first: window })
    }
}

/// Runs the chains of a stage in turn, each on the stage's input.
struct ChainMixer {
    runner: PlanRunner,
    sum: PixelBuffer,
}

impl ChainMixer {
    fn new(pool: &BufferPool) -> Box<Self> {
        Box::new(Self { runner: PlanRunner::new(pool), sum: pool.buffer() })
    }

    fn mix(&mut self, chains: &[Chain], input: View<'_>, out: &mut [u8]) -> io::Result<()> {
        let mut sum = WeightedSum::new(input, self.sum.take(out.len() * WeightedSum::BYTES_A_LEVEL)?);
        for Chain { plan, weight } in chains {
            let start = self.runner.prepare(plan)?;
            self.runner.run(plan, start, input.crop(&start.region()), out)?;
            sum.add(out, *weight);
        }
        sum.write(out);
        Ok(())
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
            Operation::Pad(pad) => pad.region(&output.kept()),
            Operation::Effect(ref effect) if effect.is_pointwise() => output.kept(),
            Operation::Effect(_) | Operation::Warp(_) | Operation::MixChains(_) => {
                Rect::whole(from.0, from.1)
            }
        };
        Ok(stage.input.narrowed(&self.region))
    }

    fn run(
        &mut self,
        operation: &Operation,
        input: View<'_>,
        out: &mut [u8],
        shared: &mut SharedWork,
    ) -> io::Result<()> {
        let (Self { output, region, resizer }, SharedWork { spare, mixer, pool }) = (self, shared);
        let lines = BYTES_A_SIDE_PIXEL * (input.height + input.width + output.x.len());
        match operation {
            Operation::Resize { .. } if resizer.is_rows_first() => {
                let between = spare.take(resizer.bytes_between(input))?;
                let out = Canvas::inside(output, input.channels, out);
                with_memory(lines, || resizer.run_rows_first(input, between, out))
            }
            Operation::Resize { .. } => {
                with_memory(lines, || resizer.run(input, Canvas::inside(output, input.channels, out)))
            }
            Operation::Transpose => with_memory(lines, || pixels::transpose(input, output, out)),
            Operation::Pad(pad) => through_window(&output.kept(), output, out, spare, |all| {
                pad.apply(input, region, &output.kept(), all);
                Ok(())
            }),
            Operation::Warp(warp) => through_window(region, output, out, spare, |all| {
                warp.apply(input, all);
                Ok(())
            }),
            Operation::Effect(effect) => through_window(region, output, out, spare, |all| {
                let bytes = if matches!(effect, Effect::Sharpness(_)) { lines } else { 0 };
                with_memory(bytes, || effect.apply(input, region, all))
            }),
            Operation::MixChains(chains) => through_window(region, output, out, spare, |all| {
                mixer.get_or_insert_with(|| ChainMixer::new(pool)).mix(chains, input, all)
            }),
        }
    }
}

/// Has `compute` set all pixels of `part` of a stage's result. Sets `out` to what `window` shows of them.
fn through_window(
    part: &Rect,
    window: &Window,
    out: &mut [u8],
    spare: &mut PixelBuffer,
    compute: impl FnOnce(&mut [u8]) -> io::Result<()>,
) -> io::Result<()> {
    if window.is_plain() && window.kept() == *part {
        return compute(out);
    }
    let channels = out.len() / window.pixels();
    let all = spare.take(part.pixels() * channels)?;
    compute(all)?;
    let all = View::packed(all, part.y.len(), part.x.len(), channels);
    pixels::copy(all.crop(&window.kept().within(part)), window, out);
    Ok(())
}

//! Running a plan: backwards to find the pixels that each stage needs, then forwards to compute them.

use std::sync::Arc;

use pinfeed_core::{BoxError, Scratch};

use crate::decode::{Decoder, Source};
use crate::geometry::{Plan, Rect, Stage, Step, Window};
use crate::pixels::{self, Canvas, PixelBuffer, View};
use crate::resize::Resizer;
use crate::store::Store;

/// A worker's decoder and buffers.
pub struct Renderer {
    store: Arc<Store>,
    decoder: Decoder,
    /// One for each stage of the longest plan so far.
    passes: Vec<Pass>,
    /// The results between stages, in turn.
    between: [PixelBuffer; 2],
}

impl Renderer {
    /// The worker's renderer, made on first use.
    #[inline]
    pub fn of(scratch: &mut Scratch) -> Result<&mut Self, BoxError> {
        if scratch.get::<Option<Self>>().is_none() {
            let store = pinfeed_core::internal::extension_of(scratch)?;
            *scratch.get() = Some(Self {
                store,
                decoder: Decoder::default(),
                passes: Vec::new(),
                between: Default::default(),
            });
        }
        Ok(scratch.get::<Option<Self>>().as_mut().expect("it was just made"))
    }

    pub fn pixel_limit(&self) -> u64 {
        self.store.pixel_limit()
    }

    /// Sets `out` to the pixels that `plan` makes of `source`.
    pub fn render(&mut self, source: &Source, plan: &Plan, out: &mut [u8]) -> Result<(), BoxError> {
        let Some(first) = self.prepare(plan) else {
            // A damaged file is an error even where none of it shows.
            self.decoder.region(source, &Rect { x: 0..1, y: 0..1 }, &self.store)?;
            out.fill(0);
            return Ok(());
        };
        let kept = self.decoder.region(source, &first.kept(), &self.store)?;
        if plan.stages.is_empty() {
            pixels::copy(kept, &first, out);
            return Ok(());
        }

        let channels = kept.channels;
        let [mut current, mut next] = self.between.each_mut();
        // The window whose pixels are in `current`, unless the next stage can read the source itself.
        let mut buffered = (!first.is_plain()).then_some(first);
        if buffered.is_some() {
            pixels::copy(kept, &first, current.take(first.pixels() * channels));
        }
        for (number, (pass, stage)) in self.passes.iter_mut().zip(&plan.stages).enumerate() {
            let input = buffered.map_or(kept, |window| {
                View::packed(
                    current.take(window.pixels() * channels),
                    window.y.len(),
                    window.x.len(),
                    channels,
                )
            });
            let is_last = number + 1 == plan.stages.len();
            pass.run(
                stage.step,
                input,
                if is_last { out } else { next.take(pass.output.pixels() * channels) },
            );
            buffered = Some(pass.output);
            std::mem::swap(&mut current, &mut next);
        }
        Ok(())
    }

    /// Returns the window on the source that the plan needs, or `None` if its result is all black.
    #[inline]
    fn prepare(&mut self, plan: &Plan) -> Option<Window> {
        let visible = |window: Window| (!window.is_black()).then_some(window);
        if self.passes.len() < plan.stages.len() {
            self.passes.resize_with(plan.stages.len(), Pass::default);
        }
        let mut backwards = self.passes.iter_mut().zip(&plan.stages).rev();
        backwards
            .try_fold(visible(plan.window)?, |output, (pass, stage)| visible(pass.prepare(stage, output)))
    }
}

/// One stage's share of the work on one image.
#[derive(Default)]
struct Pass {
    /// The part of the stage's result that later stages need.
    output: Window,
    resizer: Resizer,
}

impl Pass {
    /// Returns the part of the stage's input that `output` needs.
    fn prepare(&mut self, stage: &Stage, output: Window) -> Window {
        self.output = output;
        let needed = match stage.step {
            Step::Resize { height, width } => {
                self.resizer.prepare((stage.input.y.len(), stage.input.x.len()), (height, width), &output)
            }
            Step::Transpose => Rect { x: output.y.kept(), y: output.x.kept() },
        };
        stage.input.narrowed(&needed)
    }

    fn run(&mut self, step: Step, input: View<'_>, out: &mut [u8]) {
        match step {
            Step::Resize { .. } => self.resizer.run(input, Canvas::inside(&self.output, input.channels, out)),
            Step::Transpose => pixels::transpose(input, &self.output, out),
        }
    }
}

//! Starting from a JPEG at a smaller scale, where a plan shrinks it anyway.

use crate::plan::{Operation, Plan, Stage};
use crate::resize::{Filter, Interpolation};

/// How many times the resize must still shrink the reduced picture. With less, fine patterns would alias.
const LEAST_LEFT: usize = 2;
const MAX_HALVINGS: u32 = 3;

/// How often the source may be halved, and the plan that then makes nearly the same pixels of it.
///
/// That takes a smooth resize with only crops, flips and quarter turns before it.
pub fn reduced(plan: &Plan) -> Option<(u32, Plan)> {
    let turns =
        plan.stages.iter().take_while(|stage| matches!(stage.operation, Operation::Transpose)).count();
    let Stage {
        input,
        operation: Operation::Resize { height, width, filter: Filter::Resize(interpolation) },
        ..
    } = *plan.stages.get(turns)?
    else {
        return None;
    };
    let is_smooth = matches!(interpolation, Interpolation::Bilinear | Interpolation::Bicubic);
    let halvings =
        ((input.y.len() / height).min(input.x.len() / width) / LEAST_LEFT).checked_ilog2()?.min(MAX_HALVINGS);
    if !is_smooth || halvings == 0 || plan.stages[..=turns].iter().any(|stage| stage.input.has_border()) {
        return None;
    }

    let (mut plan, factor) = (plan.clone(), 1 << halvings);
    // For each axis, how many of the full picture's pixels the reduced one has before the first that is meant.
    let mut leads = [0; 2];
    for stage in &mut plan.stages[..=turns] {
        // Each stage before this one has swapped the axes.
        leads = [stage.input.y.reduce(factor, leads[1]), stage.input.x.reduce(factor, leads[0])];
    }
    let meant = [(leads[0], input.y.len()), (leads[1], input.x.len())]
        .map(|(lead, len)| [lead, len].map(|pixels| pixels as f32 / factor as f32));
    plan.stages[turns].operation =
        Operation::Resize { height, width, filter: Filter::PartResize { interpolation, meant } };
    Some((halvings, plan))
}

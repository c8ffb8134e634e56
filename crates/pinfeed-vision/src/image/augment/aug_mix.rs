//! AugMix: a weighted mean of the picture and of several chains of operations on it.

use std::mem;

use pinfeed_core::{Context, Rng};

use super::operations::Augmentation::{self, *};
use super::operations::{MAX_OPERATIONS, Scale};
use crate::image::Image;
use crate::image::arguments::Allowed;
use crate::image::mixture::symmetric_beta;
use crate::plan::{Chain, Operation, Plan};
use crate::resize::Interpolation;

const MAX_SEVERITY: usize = 10;

/// Only `all_ops` has the last four, which are like the corruptions that ImageNet-C tests.
#[rustfmt::skip]
const OPERATIONS: [Augmentation; 13] = [
    ShearX, ShearY, TranslateX, TranslateY, Rotate, Posterize, Solarize, AutoContrast, Equalize,
    Brightness, Color, Contrast, Sharpness,
];

impl Image {
    /// Blends the image with `mixture_width` copies of it, each after `chain_depth` random operations.
    /// torchvision's defaults are `aug_mix(3, 3, None, 1.0, true, ctx)`.
    ///
    /// `severity` is from 1 to 10. A depth of `None`, or of 0, draws 1 to 3 for each copy. The smaller
    /// `alpha` is, the more uneven the weights are. `all_ops` adds brightness, saturation, contrast and
    /// sharpness. The default interpolation is bilinear. Masks and boxes stay where they are.
    #[must_use]
    #[doc(alias = "AugMix")]
    pub fn aug_mix(
        mut self,
        severity: usize,
        mixture_width: usize,
        chain_depth: Option<usize>,
        alpha: f64,
        all_ops: bool,
        ctx: &mut Context,
    ) -> Self {
        let count =
            |name, count: usize, most: usize| Allowed::Between(1.0, most as f64).check(name, count as f64);
        let chain_depth = chain_depth.filter(|&depth| depth > 0);
        let checked = count("aug_mix's severity", severity, MAX_SEVERITY)
            .and(count("aug_mix's width", mixture_width, MAX_OPERATIONS))
            .and(count("aug_mix's depth", chain_depth.unwrap_or(1), MAX_OPERATIONS))
            .and(Allowed::Positive.check("aug_mix's alpha", alpha));
        if let Err(fault) = checked {
            return self.fail(&fault);
        }
        let operations = if all_ops { &OPERATIONS[..] } else { &OPERATIONS[..9] };
        let translation = [self.width(), self.height()].map(|side| side as f64 / 3.0);
        let scale = Scale { translation, bits: [4.0, 0.0], ..Scale::standard(&self, MAX_SEVERITY - 1) };
        let (sampler, rng) = (self.sampler(Interpolation::Bilinear), ctx.rng());

        // The image notes each chain in an empty plan, and then has its own again.
        let empty = Plan::new(self.height(), self.width(), self.channels());
        let own = mem::replace(&mut self.plan, empty.clone());
        let (share, mut chains) = (symmetric_beta(alpha, rng), Vec::with_capacity(mixture_width));
        for weight in symmetric_dirichlet(alpha, mixture_width, rng) {
            for _ in 0..chain_depth.unwrap_or_else(|| 1 + rng.below(3)) {
                let (operation, magnitude) = (operations[rng.below(operations.len())], rng.below(severity));
                self = self.augment(operation, scale.amount(operation, magnitude, rng), sampler);
            }
            let plan = mem::replace(&mut self.plan, empty.clone());
            chains.push(Chain { plan, weight: (share * weight) as f32 });
        }
        self.plan = own;
        self.plan.push(Operation::MixChains(chains));
        self
    }
}

/// `count` weights that add up to 1, from the Dirichlet distribution whose parameters are all `alpha`.
fn symmetric_dirichlet(alpha: f64, count: usize, rng: &mut Rng) -> impl Iterator<Item = f64> + use<> {
    // Logarithms, since the draws themselves underflow at a small alpha. Past these ends nothing changes.
    let mut draws: Vec<_> = (0..count).map(|_| log_of_gamma_draw(alpha.clamp(1e-100, 1e100), rng)).collect();
    let largest = draws.iter().copied().fold(f64::MIN, f64::max);
    draws.iter_mut().for_each(|draw| *draw = libm::exp(*draw - largest));
    let sum: f64 = draws.iter().sum();
    draws.into_iter().map(move |draw| draw / sum)
}

/// Marsaglia and Tsang's method for a shape of `alpha + 1`, which a power of a uniform number lowers by 1.
fn log_of_gamma_draw(alpha: f64, rng: &mut Rng) -> f64 {
    let log_of_uniform = |rng: &mut Rng| libm::log(1.0 - rng.uniform(0.0..1.0));
    let scale = alpha + 2.0 / 3.0;
    loop {
        let normal = rng.normal();
        let root = 1.0 + normal / libm::sqrt(9.0 * scale);
        let cube = root * root * root;
        if cube > 0.0 && log_of_uniform(rng) < 0.5 * normal * normal + scale * (1.0 - cube + libm::log(cube))
        {
            return libm::log(scale * cube) + log_of_uniform(rng) / alpha;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_have_the_dirichlet_distributions_variance() {
        let rng = &mut Rng::new(0);
        for alpha in [f64::MIN_POSITIVE, 0.01, 0.3, 1.0, 7.0, f64::MAX] {
            let weights = (0..20_000).flat_map(|_| symmetric_dirichlet(alpha, 4, rng));
            let variance = weights.map(|weight| (weight - 0.25).powi(2)).sum::<f64>() / 80_000.0;
            let expected = 0.25 * 0.75 / (4.0 * alpha + 1.0);
            assert!((variance - expected).abs() <= 0.02 * expected + 1e-12, "{alpha}: {variance}");
        }
    }
}

//! torchvision's RandAugment and TrivialAugmentWide.

use pinfeed_core::{Context, Rng};

use super::operations::Augmentation::{self, *};
use super::operations::{MAX_OPERATIONS, Scale};
use crate::image::Image;
use crate::resize::Interpolation;

/// The greatest magnitude. torchvision has 31 bins.
const STRONGEST: usize = 30;

const WIDE: Scale = Scale {
    strongest: STRONGEST,
    slope: 0.99,
    translation: [32.0; 2],
    degrees: 135.0,
    factor: 0.99,
    bits: [8.0, 2.0],
};

#[rustfmt::skip]
const OPERATIONS: [Augmentation; 14] = [
    ShearX, ShearY, TranslateX, TranslateY, Rotate, Brightness, Color, Contrast, Sharpness,
    Posterize, Solarize, AutoContrast, Equalize, Identity,
];

impl Image {
    /// Applies `num_ops` random operations, each at a `magnitude` from 0 to 30. torchvision's defaults
    /// are 2 and 9.
    #[must_use]
    #[doc(alias = "RandAugment")]
    pub fn rand_augment(self, num_ops: usize, magnitude: usize, ctx: &mut Context) -> Self {
        if num_ops > MAX_OPERATIONS || magnitude > STRONGEST {
            return self.fail(&format!(
                "rand_augment takes up to {MAX_OPERATIONS} operations and a magnitude of up to {STRONGEST}, \
                 not {num_ops} and {magnitude}"
            ));
        }
        let scale = Scale::standard(&self, STRONGEST);
        (0..num_ops).fold(self, |image, _| image.random_operation(&scale, magnitude, ctx.rng()))
    }

    /// Applies one random operation at a random magnitude.
    #[must_use]
    #[doc(alias = "TrivialAugmentWide")]
    pub fn trivial_augment_wide(self, ctx: &mut Context) -> Self {
        let magnitude = ctx.rng().below(STRONGEST + 1);
        self.random_operation(&WIDE, magnitude, ctx.rng())
    }

    fn random_operation(self, scale: &Scale, magnitude: usize, rng: &mut Rng) -> Self {
        let operation = OPERATIONS[rng.below(OPERATIONS.len())];
        let sampler = self.sampler(Interpolation::Nearest);
        self.augment(operation, scale.amount(operation, magnitude, rng), sampler)
    }
}

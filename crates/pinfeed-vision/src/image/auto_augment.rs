//! RandAugment and TrivialAugmentWide: one set of operations, at two scales of strength.

use pinfeed_core::{Context, Rng};

use super::Image;
use crate::geometry::Matrix;

/// The greatest magnitude. torchvision has 31 bins.
const STRONGEST: usize = 30;

/// Published recipes use up to 4.
const MAX_OPERATIONS: usize = 100;

/// What each kind of operation does at the greatest magnitude.
struct Extremes {
    slope: f64,
    /// In pixels, along x and y.
    translation: [f64; 2],
    degrees: f64,
    /// The change in a factor of brightness, saturation, contrast or sharpness.
    factor: f64,
    bits_dropped: f64,
}

const WIDE: Extremes =
    Extremes { slope: 0.99, translation: [32.0; 2], degrees: 135.0, factor: 0.99, bits_dropped: 6.0 };

const OPERATIONS: usize = 14;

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
        let translation = [self.width(), self.height()].map(|side| side as f64 * 150.0 / 331.0);
        let extremes = Extremes { slope: 0.3, translation, degrees: 30.0, factor: 0.9, bits_dropped: 4.0 };
        (0..num_ops).fold(self, |image, _| image.random_operation(&extremes, magnitude, ctx.rng()))
    }

    /// Applies one random operation at a random magnitude.
    #[must_use]
    #[doc(alias = "TrivialAugmentWide")]
    pub fn trivial_augment_wide(self, ctx: &mut Context) -> Self {
        let magnitude = ctx.rng().below(STRONGEST + 1);
        self.random_operation(&WIDE, magnitude, ctx.rng())
    }

    fn random_operation(self, extremes: &Extremes, magnitude: usize, rng: &mut Rng) -> Self {
        let (operation, sign) = (rng.below(OPERATIONS), if rng.chance(0.5) { -1.0 } else { 1.0 });
        let part = |extreme: f64| extreme * magnitude as f64 / STRONGEST as f64;
        let (slope, factor) = (sign * part(extremes.slope), 1.0 + sign * part(extremes.factor));
        let [right, down] = extremes.translation.map(|pixels| sign * part(pixels).trunc());
        match operation {
            // These shear about the top left corner.
            0 => self.warp(Matrix::shear(slope, 0.0)),
            1 => self.warp(Matrix::shear(0.0, slope)),
            2 => self.warp(Matrix::translation([right, 0.0])),
            3 => self.warp(Matrix::translation([0.0, down])),
            4 => self.rotate(sign * part(extremes.degrees)),
            5 => self.adjust_brightness(factor),
            6 => self.adjust_saturation(factor),
            7 => self.adjust_contrast(factor),
            8 => self.adjust_sharpness(factor),
            9 => self.posterize(libm::rint(8.0 - part(extremes.bits_dropped)) as u32),
            10 => self.solarize(libm::ceil(255.0 - part(255.0)) as u8),
            11 => self.autocontrast(),
            12 => self.equalize(),
            _ => self,
        }
    }
}

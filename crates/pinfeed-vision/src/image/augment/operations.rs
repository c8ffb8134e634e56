//! The operations that all automatic augmentations share, and torchvision's scales of their strength.

use pinfeed_core::Rng;

use crate::effect::Effect;
use crate::geometry::Matrix;
use crate::image::Image;
use crate::warp::Sampler;

/// The most operations in a row, and the most chains of them. Published recipes use up to 4.
pub const MAX_OPERATIONS: usize = 100;

/// An operation, by the name that the papers give it.
#[derive(Clone, Copy, Debug)]
pub enum Augmentation {
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
    Rotate,
    Brightness,
    Color,
    Contrast,
    Sharpness,
    Posterize,
    Solarize,
    SolarizeAdd,
    AutoContrast,
    Equalize,
    Invert,
    Identity,
}

use Augmentation::*;

impl Image {
    /// `amount` is the operation's own argument: a slope, pixels, degrees, a factor, bits or a level.
    pub(super) fn augment(self, operation: Augmentation, amount: f64, sampler: Sampler) -> Self {
        let centre = [self.width(), self.height()].map(|side| side as f64 / 2.0);
        match operation {
            // These shear about the top left corner.
            ShearX => self.warp(Matrix::shear(amount, 0.0), sampler),
            ShearY => self.warp(Matrix::shear(0.0, amount), sampler),
            TranslateX => self.warp(Matrix::translation([amount, 0.0]), sampler),
            TranslateY => self.warp(Matrix::translation([0.0, amount]), sampler),
            Rotate => self.warp(Matrix::clockwise(-amount).about(centre), sampler),
            Brightness => self.adjust_brightness(amount),
            Color => self.adjust_saturation(amount),
            Contrast => self.adjust_contrast(amount),
            Sharpness => self.adjust_sharpness(amount),
            Posterize => self.posterize(amount.clamp(0.0, 8.0) as u32),
            Solarize if amount > 255.0 => self,
            Solarize => self.solarize(amount as u8),
            SolarizeAdd => self.with_effect(Effect::SolarizeAdd(amount.min(128.0) as u8)),
            AutoContrast => self.autocontrast(),
            Equalize => self.equalize(),
            Invert => self.invert(),
            Identity => self,
        }
    }
}

pub fn random_sign(rng: &mut Rng) -> f64 {
    if rng.chance(0.5) { -1.0 } else { 1.0 }
}

/// What each kind of operation does at the `strongest` of torchvision's evenly spaced magnitudes.
pub struct Scale {
    pub strongest: usize,
    pub slope: f64,
    /// In pixels, along x and y.
    pub translation: [f64; 2],
    pub degrees: f64,
    /// The change in a factor of brightness, saturation, contrast or sharpness.
    pub factor: f64,
    /// Those that are kept at the weakest magnitude, and at the strongest.
    pub bits: [f64; 2],
}

impl Scale {
    /// AutoAugment's scale, from which the others derive.
    pub fn standard(image: &Image, strongest: usize) -> Self {
        let translation = [image.width(), image.height()].map(|side| side as f64 * 150.0 / 331.0);
        Self { strongest, slope: 0.3, translation, degrees: 30.0, factor: 0.9, bits: [8.0, 4.0] }
    }

    /// The argument of `operation` at `magnitude`, in a random direction.
    pub fn amount(&self, operation: Augmentation, magnitude: usize, rng: &mut Rng) -> f64 {
        let sign = random_sign(rng);
        let part = |extreme: f64| extreme * magnitude as f64 / self.strongest as f64;
        match operation {
            ShearX | ShearY => sign * part(self.slope),
            TranslateX => sign * part(self.translation[0]).trunc(),
            TranslateY => sign * part(self.translation[1]).trunc(),
            Rotate => sign * part(self.degrees),
            Brightness | Color | Contrast | Sharpness => 1.0 + sign * part(self.factor),
            Posterize => libm::rint(self.bits[0] - part(self.bits[0] - self.bits[1])),
            Solarize => libm::ceil(255.0 - part(255.0)),
            SolarizeAdd | AutoContrast | Equalize | Invert | Identity => 0.0,
        }
    }
}

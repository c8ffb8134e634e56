//! The transforms of colour and sharpness.

use std::ops::RangeInclusive;

use pinfeed_core::Context;

use super::arguments::Allowed;
use super::{Image, Spread};
use crate::effect::Effect;
use crate::plan::Operation;
use crate::resize::Filter;

const HUES: Allowed = Allowed::Between(-0.5, 0.5);

/// A larger factor gives the same levels, and this one fits in an f32.
const LARGEST_FACTOR: f64 = 1e30;

impl Image {
    /// Multiplies the levels by `factor`.
    #[must_use]
    pub fn adjust_brightness(self, factor: f64) -> Self {
        self.adjust("brightness", factor, Effect::Brightness)
    }

    /// Multiplies each level's distance from the picture's mean grey by `factor`.
    #[must_use]
    pub fn adjust_contrast(self, factor: f64) -> Self {
        self.adjust("contrast", factor, Effect::Contrast)
    }

    /// Multiplies each level's distance from its pixel's grey by `factor`.
    #[must_use]
    pub fn adjust_saturation(self, factor: f64) -> Self {
        self.adjust("saturation", factor, Effect::Saturation)
    }

    /// Softens at a `factor` below 1, and sharpens above it.
    #[must_use]
    pub fn adjust_sharpness(self, factor: f64) -> Self {
        self.adjust("sharpness", factor, Effect::Sharpness)
    }

    /// Turns the colours round the wheel, by a share of a circle from -0.5 to 0.5.
    #[must_use]
    pub fn adjust_hue(self, turn: f64) -> Self {
        match HUES.check("hue", turn) {
            Err(fault) => self.fail(&fault),
            Ok(_) if turn == 0.0 || self.channels() == 1 => self,
            Ok(_) => self.with_effect(Effect::Hue(turn as f32)),
        }
    }

    fn adjust(self, name: &str, factor: f64, effect: fn(f32) -> Effect) -> Self {
        match Allowed::NotNegative.check(name, factor).map(|factor| effect(factor.min(LARGEST_FACTOR) as f32))
        {
            Err(fault) => self.fail(&fault),
            Ok(Effect::Saturation(_)) if self.channels() == 1 => self,
            Ok(_) if factor == 1.0 => self,
            Ok(effect) => self.with_effect(effect),
        }
    }

    /// Adjusts brightness, contrast, saturation and hue by random amounts, in a random order.
    ///
    /// Each is a number or a range, as in `color_jitter(0.4, 0.4, 0.4, 0.1, ctx)`. `0.0` leaves it alone.
    #[must_use]
    #[doc(alias = "ColorJitter")]
    pub fn color_jitter(
        self,
        brightness: impl Into<Spread>,
        contrast: impl Into<Spread>,
        saturation: impl Into<Spread>,
        hue: impl Into<Spread>,
        ctx: &mut Context,
    ) -> Self {
        let rng = ctx.rng();
        let mut factor = |name, spread: Spread| spread.of_factor().draw(name, Allowed::NotNegative, rng);
        let mut steps = [
            (Self::adjust_brightness as fn(_, _) -> _, factor("brightness", brightness.into())),
            (Self::adjust_contrast, factor("contrast", contrast.into())),
            (Self::adjust_saturation, factor("saturation", saturation.into())),
            (Self::adjust_hue, hue.into().draw("hue", HUES, rng)),
        ];
        rng.shuffle(&mut steps);
        steps.into_iter().fold(self, |image, (adjust, amount)| image.with_checked(amount, adjust))
    }

    /// Makes the image grey, with 1 channel or with 3 equal ones.
    #[must_use]
    pub fn grayscale(self, channels: usize) -> Self {
        match channels {
            1 if self.channels() == 1 => self,
            1 | 3 => self.with_effect(Effect::Grey { channels: channels as u8 }),
            _ => self.fail(&format!("grayscale gives 1 or 3 channels, not {channels}")),
        }
    }

    /// Makes the image grey with the given `probability`, and keeps its number of channels.
    #[must_use]
    #[doc(alias = "RandomGrayscale")]
    pub fn random_grayscale(self, probability: f64, ctx: &mut Context) -> Self {
        self.with_checked(Allowed::SHARE.check("random_grayscale's probability", probability), |image, _| {
            let channels = image.channels();
            if ctx.rng().chance(probability) { image.grayscale(channels) } else { image }
        })
    }

    /// Keeps the highest `bits` of each level, from 0 to 8.
    #[must_use]
    pub fn posterize(self, bits: u32) -> Self {
        match bits {
            0..8 => self.with_effect(Effect::Posterize(!(u8::MAX >> bits))),
            8 => self,
            _ => self.fail(&format!("posterize keeps 0 to 8 bits, not {bits}")),
        }
    }

    /// Inverts the levels at and above `threshold`.
    #[must_use]
    pub fn solarize(self, threshold: u8) -> Self {
        self.with_effect(Effect::Solarize(threshold))
    }

    /// Inverts all levels.
    #[must_use]
    pub fn invert(self) -> Self {
        self.solarize(0)
    }

    /// Stretches each channel, so that its lowest level is 0 and its highest 255.
    #[must_use]
    pub fn autocontrast(self) -> Self {
        self.with_effect(Effect::AutoContrast)
    }

    /// Makes each channel's levels about equally frequent.
    #[must_use]
    pub fn equalize(self) -> Self {
        self.with_effect(Effect::Equalize)
    }

    /// Blurs with a square kernel of an odd size, and a standard deviation of `sigma` pixels.
    #[must_use]
    pub fn gaussian_blur(self, kernel_size: usize, sigma: f64) -> Self {
        let (height, width, radius) = (self.height(), self.width(), kernel_size / 2);
        if kernel_size.is_multiple_of(2) {
            return self.fail(&format!("gaussian_blur's kernel must be odd, not {kernel_size}"));
        }
        if radius >= height.min(width) {
            return self.misfit(&format!(
                "gaussian_blur's kernel must be under twice each side of the image, which is {width} pixels \
                 wide and {height} high, not {kernel_size}"
            ));
        }
        self.with_checked(Allowed::Positive.check("gaussian_blur's sigma", sigma), |mut image, sigma| {
            image.plan.push(Operation::Resize {
                height,
                width,
                filter: Filter::Gaussian { radius: radius as u32, sigma },
            });
            image
        })
    }

    /// [`gaussian_blur`](Self::gaussian_blur) with a random `sigma`. torchvision's default is `0.1..=2.0`.
    #[must_use]
    #[doc(alias = "GaussianBlur")]
    pub fn random_gaussian_blur(
        self,
        kernel_size: usize,
        sigma: RangeInclusive<f64>,
        ctx: &mut Context,
    ) -> Self {
        let sigma = Spread::from(sigma).draw("gaussian_blur's sigma", Allowed::Positive, ctx.rng());
        self.with_checked(sigma, |image, sigma| image.gaussian_blur(kernel_size, sigma))
    }
}

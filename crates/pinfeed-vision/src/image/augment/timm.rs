//! timm's RandAugment, whose operations are Pillow's.

use std::str::FromStr;

use pinfeed_core::{Context, Error, Rng};

use super::operations::Augmentation::{self, *};
use super::operations::{MAX_OPERATIONS, random_sign};
use crate::image::Image;
use crate::image::arguments::Allowed;
use crate::resize::Interpolation;
use crate::warp::Sampler;

/// The magnitude at which operations have their full strength.
const FULL: f64 = 10.0;

/// A larger deviation asks for magnitudes that are drawn evenly.
const MAX_DEVIATION: f64 = 100.0;

#[rustfmt::skip]
const OPERATIONS: [Augmentation; 15] = [
    ShearX, ShearY, TranslateX, TranslateY, Rotate, Brightness, Color, Contrast, Sharpness,
    Posterize, Solarize, SolarizeAdd, AutoContrast, Equalize, Invert,
];

/// The settings of [`Image::timm_rand_augment`], parsed from one of timm's strings.
///
/// | Key | Meaning | Default |
/// |---|---|---|
/// | `m` | the magnitude, where 10 is full strength | 10 |
/// | `n` | how many operations are drawn, up to 100 | 2 |
/// | `p` | the probability that each is applied | 0.5 |
/// | `mstd` | the magnitude's standard deviation; over 100 draws it evenly from 0 to `m` | 0 |
/// | `mmax` | the most that a magnitude may be | 10 |
/// | `inc` | 1 for operations that all grow stronger with the magnitude | 0 |
///
/// ```
/// # use pinfeed_vision::{Interpolation, TimmRandAugment};
/// let config = "rand-m9-mstd0.5-inc1".parse::<TimmRandAugment>()?.with_interpolation(Interpolation::Bicubic);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimmRandAugment {
    magnitude: f64,
    num_ops: usize,
    probability: f64,
    deviation: f64,
    max_magnitude: f64,
    is_increasing: bool,
    interpolation: Option<Interpolation>,
}

impl Image {
    /// Applies timm's RandAugment. What it uncovers has the [fill](Self::with_fill), where timm's
    /// `create_transform` takes the data set's mean. The interpolation is that of `config`, not the image's.
    #[must_use]
    pub fn timm_rand_augment(self, config: &TimmRandAugment, ctx: &mut Context) -> Self {
        let (mut image, rng) = (self.host_only("`timm_rand_augment`"), ctx.rng());
        for _ in 0..config.num_ops {
            if rng.chance(config.probability) {
                let operation = OPERATIONS[rng.below(OPERATIONS.len())];
                let amount = config.amount(operation, &image, rng);
                image = image.augment(operation, amount, config.sampler(rng));
            }
        }
        image
    }
}

impl TimmRandAugment {
    /// Gives all operations one interpolation. Without it, each picks bilinear or bicubic at random.
    #[must_use]
    pub fn with_interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation: Some(interpolation), ..self }
    }

    fn sampler(&self, rng: &mut Rng) -> Sampler {
        let either = [Interpolation::Bilinear, Interpolation::Bicubic][rng.below(2)];
        match self.interpolation.unwrap_or(either) {
            Interpolation::Bilinear => Sampler::PillowBilinear,
            other => other.into(),
        }
    }

    /// The argument of `operation`, at a random magnitude and in a random direction.
    fn amount(&self, operation: Augmentation, image: &Image, rng: &mut Rng) -> f64 {
        let magnitude = if self.deviation > MAX_DEVIATION {
            rng.uniform(0.0..self.magnitude)
        } else {
            self.magnitude + self.deviation * rng.normal()
        };
        let strength = magnitude.clamp(0.0, self.max_magnitude) / FULL;
        let signed = random_sign(rng) * strength;
        match (operation, self.is_increasing) {
            (ShearX | ShearY, _) => signed * 0.3,
            (TranslateX, _) => signed * 0.45 * image.width() as f64,
            (TranslateY, _) => signed * 0.45 * image.height() as f64,
            (Rotate, _) => signed * 30.0,
            (Brightness | Color | Contrast | Sharpness, false) => strength * 1.8 + 0.1,
            (Brightness | Color | Contrast | Sharpness, true) => (1.0 + signed * 0.9).max(0.1),
            (Posterize, false) => (strength * 4.0).trunc(),
            (Posterize, true) => 4.0 - (strength * 4.0).trunc(),
            (Solarize, false) => (strength * 256.0).trunc(),
            (Solarize, true) => 256.0 - (strength * 256.0).trunc(),
            (SolarizeAdd, _) => strength * 110.0,
            (AutoContrast | Equalize | Invert | Identity, _) => 0.0,
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut sections = text.split('-');
        if sections.next() != Some("rand") {
            return Err("it must start with `rand`, as in \"rand-m9-mstd0.5-inc1\"".into());
        }
        let mut config = Self {
            magnitude: FULL,
            num_ops: 2,
            probability: 0.5,
            deviation: 0.0,
            max_magnitude: FULL,
            is_increasing: false,
            interpolation: None,
        };
        let mut given = Vec::new();
        for section in sections {
            let (key, value) = section.split_at(section.find(char::is_numeric).unwrap_or(section.len()));
            let number = |allowed: Allowed| match value.parse() {
                Ok(number) => allowed.check(&format!("`{key}`"), number),
                Err(_) => Err(format!("`{key}` needs a number, not {value:?}")),
            };
            let whole = |most: usize| {
                let number = value.parse().ok().filter(|&number| number <= most);
                number.ok_or_else(|| format!("`{key}` needs a whole number up to {most}, not {value:?}"))
            };
            match key {
                _ if given.contains(&key) => return Err(format!("`{key}` is given twice")),
                "m" => config.magnitude = number(Allowed::Any)?,
                "n" => config.num_ops = whole(MAX_OPERATIONS)?,
                "p" => config.probability = number(Allowed::SHARE)?,
                "mstd" => config.deviation = number(Allowed::Any)?,
                "mmax" => config.max_magnitude = number(Allowed::Positive)?,
                "inc" => config.is_increasing = whole(1)? == 1,
                _ => {
                    return Err(format!(
                        "`{section}` is not one of m, n, p, mstd, mmax and inc with a number"
                    ));
                }
            }
            given.push(key);
        }
        Ok(config)
    }
}

impl FromStr for TimmRandAugment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(|fault| Error::argument(format!("timm's RandAugment {text:?}: {fault}")))
    }
}

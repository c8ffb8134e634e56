//! The transforms as data, which Python writes as JSON. Most are the `Image` methods of the same names.

use std::ops::RangeInclusive;

use pinfeed::{
    AutoAugmentPolicy, Context, DType, Error, Image, Interpolation, PadMode, Result, TimmRandAugment,
};
use serde::{Deserialize, Deserializer};

use super::erasing::Erasing;
use super::tensor::Picture;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Changes the pixels.
    Image(Transform),
    Normalize(#[serde(with = "Float")] DType, [f64; 3], [f64; 3]),
    ChannelsLast,
    Erase(Erasing),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transform {
    WithInterpolation(#[serde(with = "Filter")] Interpolation),
    WithFill([u8; 3]),
    Resize(usize, usize),
    /// The length of the shorter side, and the most that the longer may then have.
    ResizeShorter(usize, Option<usize>),
    Crop(i64, i64, usize, usize),
    CenterCrop(usize, usize),
    Pad((usize, usize, usize, usize), Border),
    /// Adds, on both sides, what an image lacks of this height and width.
    PadIfNeeded(usize, usize, Border),
    Flip,
    VerticalFlip,
    Upright,
    Affine(f64, (f64, f64), f64, (f64, f64)),
    Perspective([[f64; 2]; 4], [[f64; 2]; 4]),
    RandomResizedCrop((usize, usize), Range, Range),
    RandomCrop(usize, usize),
    RandomZoomOut(Range, f64),
    RandomRotation(Range),
    RandomAffine(Range, (f64, f64), Range, Range, Range),
    RandomPerspective(f64, f64),
    ColorJitter(Range, Range, Range, Range),
    Grayscale(usize),
    RandomGrayscale(f64),
    Rgb,
    RandomGaussianBlur(usize, Range),
    AdjustBrightness(f64),
    AdjustContrast(f64),
    AdjustSaturation(f64),
    AdjustHue(f64),
    AdjustSharpness(f64),
    Posterize(u32),
    Solarize(u8),
    Autocontrast,
    Equalize,
    RandAugment(usize, usize),
    TrivialAugmentWide,
    AutoAugment(#[serde(with = "Policy")] AutoAugmentPolicy),
    AugMix(usize, usize, Option<usize>, f64, bool),
    TimmRandAugment(#[serde(deserialize_with = "timm_config")] TimmRandAugment),
    RandomErasing(f64, Range, Range),
    /// All of these, with this probability.
    Maybe(f64, Vec<Self>),
    /// One of these, by its weight.
    Choice(Vec<(f64, Vec<Self>)>),
    /// All of these, in a random order.
    Shuffled(Vec<Vec<Self>>),
}

/// Serde reads it from its two ends.
type Range = RangeInclusive<f64>;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Border {
    Constant,
    Edge,
    Reflect,
    Symmetric,
}

#[derive(Deserialize)]
#[serde(remote = "Interpolation", rename_all = "kebab-case")]
enum Filter {
    Nearest,
    NearestExact,
    Bilinear,
    Bicubic,
}

#[derive(Deserialize)]
#[serde(remote = "AutoAugmentPolicy", rename_all = "lowercase")]
enum Policy {
    ImageNet,
    Cifar10,
    Svhn,
}

#[derive(Deserialize)]
#[serde(remote = "DType")]
enum Float {
    #[serde(rename = "float16")]
    F16,
    #[serde(rename = "bfloat16")]
    BF16,
    #[serde(rename = "float32")]
    F32,
}

fn timm_config<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimmRandAugment, D::Error> {
    #[derive(Deserialize)]
    struct Given(#[serde(with = "Filter")] Interpolation);
    let (text, interpolation) = <(String, Option<Given>)>::deserialize(deserializer)?;
    let config: TimmRandAugment = text.parse().map_err(serde::de::Error::custom)?;
    Ok(interpolation.into_iter().fold(config, |config, Given(filter)| config.with_interpolation(filter)))
}

impl Step {
    pub fn apply_all(steps: &[Self], picture: Picture, ctx: &mut Context) -> Result<Picture> {
        steps.iter().try_fold(picture, |picture, step| step.apply(picture, ctx))
    }

    fn apply(&self, mut picture: Picture, ctx: &mut Context) -> Result<Picture> {
        match self {
            Self::Image(_) | Self::Normalize(..) if picture.normalization.is_some() => {
                return Err(Error::argument("only erasing and `channels_last` may follow `normalize`"));
            }
            Self::Image(transform) => picture.image = transform.apply(picture.image, ctx),
            Self::Normalize(dtype, mean, std) => {
                let (scale, shift) = (
                    std.map(|std| (1.0 / (255.0 * std)) as f32),
                    [0, 1, 2].map(|at| (-mean[at] / std[at]) as f32),
                );
                picture.normalization = Some((*dtype, scale, shift));
            }
            Self::ChannelsLast => picture.is_channels_last = true,
            Self::Erase(_) if picture.normalization.is_none() => {
                return Err(Error::argument("only floats are erased with values"));
            }
            Self::Erase(erasing) => {
                erasing.draw(&picture.image, ctx.rng(), picture.erasures.get_or_insert_default())?
            }
        }
        Ok(picture)
    }
}

impl Transform {
    fn apply_all(transforms: &[Self], image: Image, ctx: &mut Context) -> Image {
        transforms.iter().fold(image, |image, transform| transform.apply(image, ctx))
    }

    fn apply(&self, image: Image, ctx: &mut Context) -> Image {
        match *self {
            Self::WithInterpolation(interpolation) => image.with_interpolation(interpolation),
            Self::WithFill(fill) => image.with_fill(fill),
            Self::Resize(height, width) => image.resize((height, width)),
            Self::ResizeShorter(side, None) => image.resize(side),
            Self::ResizeShorter(side, Some(longest)) => image.resize_with_max(side, longest),
            Self::Crop(top, left, height, width) => image.crop(top, left, height, width),
            Self::CenterCrop(height, width) => image.center_crop((height, width)),
            Self::Pad(padding, border) => pad(image, padding, border),
            Self::PadIfNeeded(height, width, border) => {
                let (x, y) = (width.saturating_sub(image.width()), height.saturating_sub(image.height()));
                pad(image, (x, y, x, y), border)
            }
            Self::Flip => image.flip(),
            Self::VerticalFlip => image.vertical_flip(),
            Self::Upright => image.upright(),
            Self::Affine(degrees, translate, scale, shear) => image.affine(degrees, translate, scale, shear),
            Self::Perspective(from, to) => image.perspective(from, to),
            Self::RandomResizedCrop(size, ref scale, ref ratio) => {
                image.random_resized_crop_with(size, scale.clone(), ratio.clone(), ctx)
            }
            Self::RandomCrop(height, width) => image.random_crop((height, width), 0, ctx),
            Self::RandomZoomOut(ref sides, probability) => {
                image.random_zoom_out_with(sides.clone(), probability, ctx)
            }
            Self::RandomRotation(ref degrees) => image.random_rotation(degrees.clone(), ctx),
            Self::RandomAffine(ref degrees, translate, ref scale, ref x, ref y) => {
                image.random_affine(degrees.clone(), translate, scale.clone(), (x.clone(), y.clone()), ctx)
            }
            Self::RandomPerspective(distortion, probability) => {
                image.random_perspective(distortion, probability, ctx)
            }
            Self::ColorJitter(ref brightness, ref contrast, ref saturation, ref hue) => {
                image.color_jitter(brightness.clone(), contrast.clone(), saturation.clone(), hue.clone(), ctx)
            }
            Self::Grayscale(channels) => image.grayscale(channels),
            Self::RandomGrayscale(probability) => image.random_grayscale(probability, ctx),
            Self::Rgb if image.channels() == 1 => image.grayscale(3),
            Self::Rgb => image,
            Self::RandomGaussianBlur(size, ref sigma) => image.random_gaussian_blur(size, sigma.clone(), ctx),
            Self::AdjustBrightness(factor) => image.adjust_brightness(factor),
            Self::AdjustContrast(factor) => image.adjust_contrast(factor),
            Self::AdjustSaturation(factor) => image.adjust_saturation(factor),
            Self::AdjustHue(turn) => image.adjust_hue(turn),
            Self::AdjustSharpness(factor) => image.adjust_sharpness(factor),
            Self::Posterize(bits) => image.posterize(bits),
            Self::Solarize(threshold) => image.solarize(threshold),
            Self::Autocontrast => image.autocontrast(),
            Self::Equalize => image.equalize(),
            Self::RandAugment(operations, magnitude) => image.rand_augment(operations, magnitude, ctx),
            Self::TrivialAugmentWide => image.trivial_augment_wide(ctx),
            Self::AutoAugment(policy) => image.auto_augment(policy, ctx),
            Self::AugMix(severity, width, depth, alpha, all_ops) => {
                image.aug_mix(severity, width, depth, alpha, all_ops, ctx)
            }
            Self::TimmRandAugment(ref config) => image.timm_rand_augment(config, ctx),
            Self::RandomErasing(probability, ref scale, ref ratio) => {
                image.random_erasing_with(probability, scale.clone(), ratio.clone(), ctx)
            }
            Self::Maybe(probability, ref all) if ctx.rng().chance(probability) => {
                Self::apply_all(all, image, ctx)
            }
            Self::Maybe(..) => image,
            Self::Choice(ref choices) => {
                let mut left = ctx.rng().uniform(0.0..choices.iter().map(|(weight, _)| weight).sum());
                let chosen =
                    choices.iter().find(|(weight, _)| (left -= weight, left < 0.0).1).or(choices.last());
                Self::apply_all(chosen.map_or(&[], |(_, all)| all), image, ctx)
            }
            Self::Shuffled(ref parts) => {
                let mut parts: Vec<_> = parts.iter().collect();
                ctx.rng().shuffle(&mut parts);
                parts.into_iter().fold(image, |image, all| Self::apply_all(all, image, ctx))
            }
        }
    }
}

fn pad(image: Image, padding: (usize, usize, usize, usize), border: Border) -> Image {
    match border {
        Border::Constant => image.pad(padding),
        Border::Edge => image.pad_with(padding, PadMode::Edge),
        Border::Reflect => image.pad_with(padding, PadMode::Reflect),
        Border::Symmetric => image.pad_with(padding, PadMode::Symmetric),
    }
}

//! Images that a GPU makes from the pixels that a resident loader keeps there.

use pinfeed_core::internal::{Mistake, StoredWindow};

use super::{Image, PixelLayout};
use crate::decode::Content;
use crate::effect::Effect;
use crate::geometry::Window;
use crate::plan::Operation;
use crate::resize::Filter;
use crate::warp::{Map, Warp};

impl Image {
    /// What it shows of its raw pixels. The error names the first thing that no GPU does.
    #[inline]
    pub(super) fn stored_window(&self) -> Result<StoredWindow<'_>, Mistake> {
        let Content::Raw(pixels, layout) = &self.source.content else {
            return Err(lacks(&format!("decode a {} file", self.format())));
        };
        let first_stage = self.plan.stages.first().map(|stage| name_of(&stage.operation));
        if let Some(name) = self.host_only.or(first_stage) {
            return Err(lacks(&format!("do {name}")));
        }
        let (height, width) = (self.source.height() as isize, self.source.width() as isize);
        let [row, column, channel] = match layout {
            PixelLayout::Gray => [width, 1, 0],
            PixelLayout::Rgb => [width * 3, 3, 1],
            PixelLayout::PlanarRgb => [width, 1, height * width],
        };
        let Window { x, y } = self.plan.window;
        let (mut first, mut steps) = (0, [row, column, channel]);
        for (span, step) in [y, x].iter().zip(&mut steps).filter(|(span, _)| !span.kept().is_empty()) {
            first += (span.kept().start + span.shown_at(0)) * *step as usize;
            *step = if span.is_reversed() { -*step } else { *step };
        }
        let shown = [y, x].map(|span| span.before()..span.before() + span.kept().len());
        Ok(StoredWindow { pixels, shown, first, steps })
    }
}

#[cold]
fn lacks(work: &str) -> Mistake {
    Mistake(format!(
        "a resident loader cannot {work}: it only crops, pads with black, flips and normalises the pictures \
         of an array; leave out `resident` or the transform"
    ))
}

/// The transform that makes this operation, as the user wrote it.
fn name_of(operation: &Operation) -> &'static str {
    match operation {
        Operation::Resize { filter: Filter::Resize(_) | Filter::PartResize { .. }, .. } => {
            "`resize` or `random_resized_crop`"
        }
        Operation::Resize { filter: Filter::Gaussian { .. }, .. } => "`gaussian_blur`",
        Operation::Transpose => "a quarter turn",
        Operation::Pad(_) => "`pad_with`",
        Operation::Warp(Warp { map: Map::Affine(_), .. }) => "`rotate` or `affine`",
        Operation::Warp(Warp { map: Map::Perspective(_), .. }) => "`perspective`",
        Operation::MixChains(_) => "`aug_mix`",
        Operation::Effect(effect) => match effect {
            Effect::Brightness(_) => "`adjust_brightness` or `color_jitter`",
            Effect::Contrast(_) => "`adjust_contrast` or `color_jitter`",
            Effect::Saturation(_) => "`adjust_saturation` or `color_jitter`",
            Effect::Hue(_) => "`adjust_hue` or `color_jitter`",
            Effect::Sharpness(_) => "`adjust_sharpness`",
            Effect::Posterize(_) => "`posterize`",
            Effect::Solarize(_) => "`solarize` or `invert`",
            Effect::SolarizeAdd(_) => "`timm_rand_augment`",
            Effect::AutoContrast => "`autocontrast`",
            Effect::Equalize => "`equalize`",
            Effect::Grey { .. } => "`grayscale`",
            Effect::Fill { .. } => "`random_erasing`",
            Effect::FillAround { .. } => "a border in the colour of `with_fill`",
            Effect::Blend { .. } => "`mixup`",
            Effect::Splice { .. } => "`cutmix`",
            Effect::Edit(_) => "`edit_pixels`",
        },
    }
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Context;

    use super::*;
    use crate::{AutoAugmentPolicy, PadMode};

    #[test]
    fn a_transform_is_refused_by_its_name_whatever_it_draws() {
        let image = || Image::from_pixels(vec![0; 64], 8, 8, PixelLayout::Gray).unwrap();
        let (ctx, corners) = (&mut Context::new(0), [[0.0, 0.0], [7.0, 0.0], [7.0, 7.0], [0.0, 7.0]]);
        for _ in 0..50 {
            for (image, name) in [
                (image().pad_with(1, PadMode::Reflect), "`pad_with`"),
                (image().perspective(corners, corners), "`perspective`"),
                (image().random_perspective(0.5, 0.5, ctx), "`random_perspective`"),
                (image().auto_augment(AutoAugmentPolicy::Cifar10, ctx), "`auto_augment`"),
                (image().aug_mix(3, 3, None, 1.0, true, ctx), "`aug_mix`"),
                (image().timm_rand_augment(&"rand".parse().unwrap(), ctx), "`timm_rand_augment`"),
                (image().equalize().auto_augment(AutoAugmentPolicy::Svhn, ctx), "`equalize`"),
            ] {
                assert!(image.stored_window().is_err_and(|Mistake(fault)| fault.contains(name)), "{name}");
            }
        }
    }
}

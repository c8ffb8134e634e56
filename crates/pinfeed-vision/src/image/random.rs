//! Crops and flips whose parameters are drawn from the sample's generator.
//!
//! All arithmetic is f64 through `libm`, so that every machine draws the same crops.

use std::ops::RangeInclusive;

use pinfeed_core::{Context, Rng};

use super::arguments::Allowed;
use super::{Image, Padding, Size, Spread};
use crate::geometry::{MAX_SIDE, Rect};

/// How often torchvision draws a crop before it settles for a central one.
const ATTEMPTS: usize = 10;

impl Image {
    /// Crops 8% to 100% of the area, at an aspect ratio of 3/4 to 4/3, and resizes that to `size`.
    #[must_use]
    #[doc(alias = "RandomResizedCrop")]
    pub fn random_resized_crop(self, size: impl Into<Size>, ctx: &mut Context) -> Self {
        self.random_resized_crop_with(size, 0.08..=1.0, 3.0 / 4.0..=4.0 / 3.0, ctx)
    }

    /// [`random_resized_crop`](Self::random_resized_crop) with the share of the area drawn from
    /// `scale`, and the ratio of width to height from `ratio`.
    #[must_use]
    pub fn random_resized_crop_with(
        self,
        size: impl Into<Size>,
        scale: RangeInclusive<f64>,
        ratio: RangeInclusive<f64>,
        ctx: &mut Context,
    ) -> Self {
        let is_rising = |range: &RangeInclusive<f64>| !range.is_empty() && range.end().is_finite();
        if !(is_rising(&scale) && is_rising(&ratio) && *scale.start() >= 0.0 && *ratio.start() > 0.0) {
            return self.fail(&format!(
                "random_resized_crop needs rising ranges of positive numbers, not scale {scale:?} and ratio {ratio:?}"
            ));
        }
        let Size { height, width, .. } = size.into();
        let Rect { x, y } = draw_crop(self.height(), self.width(), scale, ratio, ctx.rng());
        self.crop(y.start as i64, x.start as i64, y.len(), x.len()).resize((height, width))
    }

    /// Adds a border of `padding`, and then crops at a random place.
    #[must_use]
    #[inline]
    #[doc(alias = "RandomCrop")]
    pub fn random_crop(self, size: impl Into<Size>, padding: impl Into<Padding>, ctx: &mut Context) -> Self {
        let Size { height, width, .. } = size.into();
        let padded = self.pad(padding);
        if height > padded.height() || width > padded.width() {
            let fault = format!(
                "a random crop {width} pixels wide and {height} high does not fit in an image {} wide and {} high; \
                 resize or pad it first",
                padded.width(),
                padded.height()
            );
            return padded.misfit(&fault);
        }
        let top = ctx.rng().below(padded.height() - height + 1);
        let left = ctx.rng().below(padded.width() - width + 1);
        padded.crop(top as i64, left as i64, height, width)
    }

    /// Half of the time, puts the image at a random place on a canvas whose sides are 1 to 4 times its own. The canvas
    /// has the [fill](Self::with_fill).
    #[must_use]
    #[doc(alias = "RandomZoomOut")]
    pub fn random_zoom_out(self, ctx: &mut Context) -> Self {
        self.random_zoom_out_with(1.0..=4.0, 0.5, ctx)
    }

    /// [`random_zoom_out`](Self::random_zoom_out) with the given `probability`, by a factor from `sides`.
    #[must_use]
    pub fn random_zoom_out_with(
        self,
        sides: RangeInclusive<f64>,
        probability: f64,
        ctx: &mut Context,
    ) -> Self {
        let (rng, allowed) = (ctx.rng(), Allowed::Between(1.0, MAX_SIDE as f64));
        let factor = Allowed::SHARE
            .check("random_zoom_out's probability", probability)
            .and_then(|_| Spread::from(sides).draw("random_zoom_out's factor", allowed, rng));
        self.with_checked(factor, |image, factor| {
            if !rng.chance(probability) {
                return image;
            }
            let [(left, right), (top, bottom)] = [image.width(), image.height()].map(|side| {
                let spare = (side as f64 * factor) as usize - side;
                let before = (spare as f64 * rng.uniform(0.0..1.0)) as usize;
                (before, spare - before)
            });
            image.pad((left, top, right, bottom))
        })
    }

    /// Swaps left and right, half of the time.
    #[must_use]
    #[inline]
    #[doc(alias = "RandomHorizontalFlip")]
    pub fn random_flip(self, ctx: &mut Context) -> Self {
        if ctx.rng().chance(0.5) { self.flip() } else { self }
    }

    /// Swaps top and bottom, half of the time.
    #[must_use]
    #[inline]
    #[doc(alias = "RandomVerticalFlip")]
    pub fn random_vertical_flip(self, ctx: &mut Context) -> Self {
        if ctx.rng().chance(0.5) { self.vertical_flip() } else { self }
    }
}

fn draw_crop(
    height: usize,
    width: usize,
    scale: RangeInclusive<f64>,
    ratio: RangeInclusive<f64>,
    rng: &mut Rng,
) -> Rect {
    let round = |value: f64| libm::rint(value) as usize;
    let (narrowest, widest) = ratio.into_inner();
    let log_ratio = libm::log(narrowest)..libm::log(widest);
    for _ in 0..ATTEMPTS {
        let area = (height * width) as f64 * rng.uniform(*scale.start()..*scale.end());
        let ratio = libm::exp(rng.uniform(log_ratio.clone()));
        let (rows, columns) = (round(libm::sqrt(area / ratio)), round(libm::sqrt(area * ratio)));
        if (1..=height).contains(&rows) && (1..=width).contains(&columns) {
            let (top, left) = (rng.below(height - rows + 1), rng.below(width - columns + 1));
            return Rect { x: left..left + columns, y: top..top + rows };
        }
    }
    // The largest central crop whose ratio is in the range.
    let rows = round(width as f64 / narrowest).clamp(1, height);
    let columns = round(height as f64 * widest).clamp(1, width);
    let (top, left) = ((height - rows) / 2, (width - columns) / 2);
    Rect { x: left..left + columns, y: top..top + rows }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAWS: usize = 20_000;

    fn numbers(text: &str) -> Vec<f64> {
        text.split(' ').map(|word| word.parse().unwrap()).collect()
    }

    #[test]
    fn crops_are_distributed_as_torchvisions() {
        let rng = &mut Rng::new(0);
        for line in include_str!("../../tests/fixtures/torchvision/crops.txt").lines() {
            let fields: Vec<_> = line.split(", ").collect();
            let [height, width, least, most, narrowest, widest] = numbers(fields[0])[..] else {
                panic!("{line}")
            };
            let measure = |Rect { x, y }| match fields[1] {
                "top" => y.start,
                "left" => x.start,
                "area" => x.len() * y.len(),
                _ => 1000 * x.len() / y.len(),
            };
            let draw = |_| draw_crop(height as usize, width as usize, least..=most, narrowest..=widest, rng);
            let values: Vec<_> = (0..DRAWS).map(draw).map(measure).collect();
            for decile in fields[2..].iter().map(|field| numbers(field)) {
                let share =
                    values.iter().filter(|&&value| value as f64 <= decile[0]).count() as f64 / DRAWS as f64;
                // Three and a half standard errors of the two samples together.
                assert!((share - decile[1]).abs() < 0.015, "{line}: {share} at {decile:?}");
            }
        }
    }
}

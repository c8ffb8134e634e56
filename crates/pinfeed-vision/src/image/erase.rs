//! Random erasing.

use std::ops::RangeInclusive;

use pinfeed_core::{Context, Rng};

use super::arguments::Allowed;
use super::{Image, ImageTensor, Spread};
use crate::effect::Effect;
use crate::geometry::Rect;

/// How often torchvision draws a rectangle before it leaves the image alone.
const ATTEMPTS: usize = 10;

impl Image {
    /// With the given `probability`, covers 2% to 33% of the area with the [fill](Self::with_fill).
    ///
    /// torchvision's recipes erase after they normalise, which [`ImageTensor::random_erasing`] does.
    #[must_use]
    #[doc(alias = "RandomErasing")]
    pub fn random_erasing(self, probability: f64, ctx: &mut Context) -> Self {
        self.random_erasing_with(probability, 0.02..=0.33, 0.3..=3.3, ctx)
    }

    /// [`random_erasing`](Self::random_erasing) with the share of the area drawn from `scale`, and the
    /// ratio of height to width from `ratio`.
    #[must_use]
    pub fn random_erasing_with(
        self,
        probability: f64,
        scale: RangeInclusive<f64>,
        ratio: RangeInclusive<f64>,
        ctx: &mut Context,
    ) -> Self {
        let rect = draw_rect((self.height(), self.width()), probability, scale, ratio, ctx.rng());
        let colour = self.fill;
        self.with_checked(rect, |image, rect| match rect {
            Some(rect) => image.with_effect(Effect::Fill { rect, colour }),
            None => image,
        })
    }
}

impl<E> ImageTensor<E> {
    /// With the given `probability`, sets 2% to 33% of the area to the level nearest to the mean, which
    /// normalises to about 0. An image that is not normalised is covered with its fill.
    #[must_use]
    pub fn random_erasing(self, probability: f64, ctx: &mut Context) -> Self {
        self.filling_with_mean(|image| image.random_erasing(probability, ctx))
    }

    /// [`random_erasing`](Self::random_erasing) with the share of the area drawn from `scale`, and the
    /// ratio of height to width from `ratio`.
    #[must_use]
    pub fn random_erasing_with(
        self,
        probability: f64,
        scale: RangeInclusive<f64>,
        ratio: RangeInclusive<f64>,
        ctx: &mut Context,
    ) -> Self {
        self.filling_with_mean(|image| image.random_erasing_with(probability, scale, ratio, ctx))
    }

    fn filling_with_mean(mut self, erase: impl FnOnce(Image) -> Image) -> Self {
        let fill = self.normalization.map_or(self.image.fill, |normalization| normalization.rounded_mean());
        self.image = erase(self.image.with_fill(fill));
        self
    }
}

pub(super) fn draw_rect(
    (height, width): (usize, usize),
    probability: f64,
    scale: RangeInclusive<f64>,
    ratio: RangeInclusive<f64>,
    rng: &mut Rng,
) -> Result<Option<Rect>, String> {
    let erases = rng.chance(Allowed::SHARE.check("random_erasing's probability", probability)?);
    let log = |ratio| Allowed::Positive.check("random_erasing's ratio", ratio).map(libm::log);
    let (scale, log_ratio) = (Spread::from(scale), Spread::from(log(*ratio.start())?..=log(*ratio.end())?));
    for _ in 0..ATTEMPTS {
        let area = (height * width) as f64 * scale.draw("random_erasing's scale", Allowed::SHARE, rng)?;
        let ratio =
            libm::exp(log_ratio.draw("the logarithm of random_erasing's ratio", Allowed::Any, rng)?);
        let [rows, columns] =
            [area * ratio, area / ratio].map(|square| libm::rint(libm::sqrt(square)) as usize);
        // Only now, so that a wrong range is an error for every sample and not for some.
        if !erases {
            break;
        }
        if rows < height && columns < width {
            let (top, left) = (rng.below(height - rows + 1), rng.below(width - columns + 1));
            return Ok(Some(Rect { x: left..left + columns, y: top..top + rows }));
        }
    }
    Ok(None)
}

//! Rotations and other affine maps.

use std::ops::RangeInclusive;

use pinfeed_core::{Context, Rng};

use super::arguments::Allowed;
use super::{Image, Spread};
use crate::geometry::Matrix;
use crate::plan::Operation;
use crate::resize::Interpolation;
use crate::warp::{Map, Sampler, Warp, is_in_reach};

impl Image {
    /// Turns the image anticlockwise about its centre, and keeps its size.
    #[must_use]
    pub fn rotate(self, degrees: f64) -> Self {
        self.affine(-degrees, (0.0, 0.0), 1.0, (0.0, 0.0))
    }

    /// [`rotate`](Self::rotate) by a random angle, given as a number or a range.
    #[must_use]
    #[doc(alias = "RandomRotation")]
    pub fn random_rotation(self, degrees: impl Into<Spread>, ctx: &mut Context) -> Self {
        self.with_checked(degrees.into().draw("the angle", Allowed::Any, ctx.rng()), Self::rotate)
    }

    /// Shears, turns and scales the image about its centre, then moves it, and keeps its size.
    ///
    /// `degrees` are clockwise, as in torchvision's `affine` and unlike its `rotate`. `translate` is in
    /// pixels and `shear` in degrees, each along x and then y.
    #[must_use]
    pub fn affine(self, degrees: f64, translate: (f64, f64), scale: f64, shear: (f64, f64)) -> Self {
        let centre = [self.width(), self.height()].map(|side| side as f64 / 2.0);
        let matrix = || {
            let slope = |degrees| Allowed::Any.check("the shear", degrees).map(|d| libm::tan(d.to_radians()));
            let distance = |pixels| Allowed::Any.check("the translation", pixels);
            Ok(Matrix::shear(slope(shear.0)?, slope(shear.1)?)
                .then(Matrix::clockwise(Allowed::Any.check("the angle", degrees)? % 360.0))
                .then(Matrix::scaling(Allowed::Positive.check("the scale", scale)?, scale))
                .about(centre)
                .then(Matrix::translation([distance(translate.0)?, distance(translate.1)?])))
        };
        let sampler = self.sampler(Interpolation::Nearest);
        self.with_checked(matrix(), |image, matrix| image.warp(matrix, sampler))
    }

    /// [`affine`](Self::affine) with random parameters, as in
    /// `random_affine(15.0, (0.1, 0.1), 0.9..=1.1, (5.0, 0.0), ctx)`.
    ///
    /// `translate` holds the largest moves, as shares of the width and of the height. `shear` is along
    /// x and then y.
    #[must_use]
    #[doc(alias = "RandomAffine")]
    pub fn random_affine(
        self,
        degrees: impl Into<Spread>,
        translate: (f64, f64),
        scale: RangeInclusive<f64>,
        shear: (impl Into<Spread>, impl Into<Spread>),
        ctx: &mut Context,
    ) -> Self {
        let shift = |share, side: usize, rng: &mut Rng| {
            let most = Allowed::SHARE.check("random_affine's translation", share)? * side as f64;
            Ok::<_, String>(libm::rint(rng.uniform(-most..most)))
        };
        let draw = |rng: &mut Rng| {
            Ok((
                degrees.into().draw("the angle", Allowed::Any, rng)?,
                (shift(translate.0, self.width(), rng)?, shift(translate.1, self.height(), rng)?),
                Spread::from(scale).draw("the scale", Allowed::Positive, rng)?,
                (
                    shear.0.into().draw("the shear", Allowed::Any, rng)?,
                    shear.1.into().draw("the shear", Allowed::Any, rng)?,
                ),
            ))
        };
        let drawn = draw(ctx.rng());
        self.with_checked(drawn, |image, (degrees, moves, scale, shear)| {
            image.affine(degrees, moves, scale, shear)
        })
    }

    /// How a warp reads this image, given the transform's `default` interpolation.
    pub(super) fn sampler(&self, default: Interpolation) -> Sampler {
        self.interpolation.unwrap_or(default).into()
    }

    pub(super) fn warp(mut self, matrix: Matrix, sampler: Sampler) -> Self {
        let (height, width) = (self.height(), self.width());
        // A move by whole pixels is a crop, which costs nothing.
        if let Matrix([[1.0, 0.0, right], [0.0, 1.0, down]]) = matrix
            && (right.fract(), down.fract()) == (0.0, 0.0)
        {
            return self.crop(-down as i64, -right as i64, height, width);
        }
        if !is_in_reach(matrix, height, width) {
            return self.misfit("an affine map shrinks, shears or moves the image out of all reach");
        }
        self.plan.push(Operation::Warp(Warp { map: Map::Affine(matrix), sampler, fill: self.fill }));
        self
    }
}

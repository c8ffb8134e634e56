//! Changes of perspective.

use pinfeed_core::Context;

use super::Image;
use super::arguments::Allowed;
use crate::geometry::Homography;
use crate::plan::Operation;
use crate::resize::Interpolation;
use crate::warp::{Map, Warp};

impl Image {
    /// Moves the four points `from` to the four points `to`, each `[x, y]` in pixels, and keeps straight
    /// lines straight. The image keeps its size. The default interpolation is bilinear.
    #[must_use]
    pub fn perspective(self, from: [[f64; 2]; 4], to: [[f64; 2]; 4]) -> Self {
        if !from.iter().chain(&to).flatten().all(|place| place.is_finite()) {
            return self.fail(&format!("perspective's points must be finite, not {from:?} and {to:?}"));
        }
        match Homography::between(from, to) {
            Some(map) => self.project(map),
            None => self.misfit(&format!(
                "no perspective takes {from:?} to {to:?}; no three points of either may lie on one line"
            )),
        }
    }

    /// With the given `probability`, moves each corner inwards by up to `distortion_scale` of half of each
    /// side. torchvision's defaults are 0.5 and 0.5.
    #[must_use]
    #[doc(alias = "RandomPerspective")]
    pub fn random_perspective(self, distortion_scale: f64, probability: f64, ctx: &mut Context) -> Self {
        let checked = Allowed::SHARE
            .check("random_perspective's distortion", distortion_scale)
            .and(Allowed::SHARE.check("random_perspective's probability", probability));
        self.host_only("`random_perspective`").with_checked(checked, |image, _| {
            let rng = ctx.rng();
            if !rng.chance(probability) {
                return image;
            }
            let mut place = |side: usize, is_far: bool, distortion: f64| {
                let inwards = rng.below((distortion * (side / 2) as f64) as usize + 1);
                (if is_far { side - 1 - inwards } else { inwards }) as f64
            };
            let [from, to] = [0.0, distortion_scale].map(|distortion| {
                [(false, false), (true, false), (true, true), (false, true)].map(|(is_right, is_bottom)| {
                    [place(image.width(), is_right, distortion), place(image.height(), is_bottom, distortion)]
                })
            });
            // Three corners can fall on one line by chance, which is no fault of the sample.
            match Homography::between(from, to) {
                Some(map) => image.project(map),
                None => image,
            }
        })
    }

    fn project(mut self, map: Homography) -> Self {
        let sampler = self.sampler(Interpolation::Bilinear);
        self.plan.push(Operation::Warp(Warp { map: Map::Perspective(map), sampler, fill: self.fill }));
        self
    }
}

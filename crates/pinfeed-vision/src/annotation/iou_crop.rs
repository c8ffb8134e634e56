//! SSD's random crop, which must overlap an object.

use std::ops::RangeInclusive;

use pinfeed_core::{Context, Rng};

use super::Objects;
use crate::Image;

/// How often an overlap is drawn before the picture is left as it is. torchvision would go on for ever.
const ROUNDS: usize = 100;

/// The settings of [`Image::random_iou_crop_with`]. The defaults are those of torchvision's `RandomIoUCrop`.
#[derive(Clone, Debug)]
#[must_use]
pub struct IouCrop {
    scale: RangeInclusive<f64>,
    ratio: RangeInclusive<f64>,
    overlaps: Vec<f64>,
    trials: usize,
}

impl Default for IouCrop {
    fn default() -> Self {
        Self {
            scale: 0.3..=1.0,
            ratio: 0.5..=2.0,
            overlaps: vec![0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0],
            trials: 40,
        }
    }
}

impl IouCrop {
    /// The share of each side that a crop keeps: 0.3 to 1.
    pub fn scale(self, scale: RangeInclusive<f64>) -> Self {
        Self { scale, ..self }
    }

    /// A crop's ratio of width to height: 0.5 to 2.
    pub fn ratio(self, ratio: RangeInclusive<f64>) -> Self {
        Self { ratio, ..self }
    }

    /// The least intersection over union with some object is drawn from these, where 1 means no crop: 0, 0.1, 0.3, 0.5,
    /// 0.7, 0.9 and 1.
    #[doc(alias = "sampler_options")]
    pub fn overlaps(self, overlaps: impl Into<Vec<f64>>) -> Self {
        Self { overlaps: overlaps.into(), ..self }
    }

    /// How many crops are tried before another overlap is drawn: 40.
    pub fn trials(self, trials: usize) -> Self {
        Self { trials, ..self }
    }

    fn is_sound(&self) -> bool {
        let shares = !self.scale.is_empty() && *self.scale.start() >= 0.0 && *self.scale.end() <= 1.0;
        shares
            && !self.ratio.is_empty()
            && !self.overlaps.is_empty()
            && !self.overlaps.iter().any(|at| at.is_nan())
    }

    /// The corners of a crop of a picture of `[width, height]`, unless it is to stay whole.
    fn draw(&self, sides: [f64; 2], boxes: &[[f64; 4]], rng: &mut Rng) -> Option<[f64; 4]> {
        for _ in 0..ROUNDS {
            let least = self.overlaps[rng.below(self.overlaps.len())];
            if least >= 1.0 {
                return None;
            }
            for _ in 0..self.trials {
                let [width, height] =
                    sides.map(|side| libm::floor(side * rng.uniform(*self.scale.start()..*self.scale.end())));
                if !self.ratio.contains(&(width / height)) {
                    continue;
                }
                let [left, top] = [sides[0] - width, sides[1] - height]
                    .map(|spare| libm::floor(spare * rng.uniform(0.0..1.0)));
                let crop = [left, top, left + width, top + height];
                if boxes.iter().any(|&corners| holds_centre(crop, corners) && overlap(crop, corners) >= least)
                {
                    return Some(crop);
                }
            }
        }
        None
    }
}

impl Image {
    /// Crops at random so that some object overlaps the crop well, and removes the `objects` whose centres are outside it.
    /// A picture with no objects stays whole.
    #[must_use]
    #[doc(alias = "RandomIoUCrop")]
    pub fn random_iou_crop(self, objects: &mut Objects, ctx: &mut Context) -> Self {
        self.random_iou_crop_with(objects, &IouCrop::default(), ctx)
    }

    /// [`random_iou_crop`](Self::random_iou_crop) with other settings.
    #[must_use]
    pub fn random_iou_crop_with(self, objects: &mut Objects, settings: &IouCrop, ctx: &mut Context) -> Self {
        if !settings.is_sound() {
            return self.fail(&format!(
                "random_iou_crop needs rising ranges, a scale from 0 to 1 and at least one overlap, not {settings:?}"
            ));
        }
        let moves = match objects.moves(&self) {
            Ok(moves) => moves,
            Err(fault) => return self.misfit(&fault),
        };
        // An object that is lost already has its centre on the edge, and so in no crop.
        let boxes: Vec<_> =
            objects.list.iter().map(|object| moves.locate(object.corners).unwrap_or_default()).collect();
        let sides = [self.width() as f64, self.height() as f64];
        let drawn = if boxes.is_empty() { None } else { settings.draw(sides, &boxes, ctx.rng()) };
        let Some(crop @ [left, top, right, bottom]) = drawn else { return self };
        let mut is_kept = boxes.iter().map(|&corners| holds_centre(crop, corners));
        objects.list.retain(|_| is_kept.next() == Some(true));
        self.crop(top as i64, left as i64, (bottom - top) as usize, (right - left) as usize)
    }
}

fn holds_centre(crop: [f64; 4], corners: [f64; 4]) -> bool {
    (0..2).all(|axis| {
        let centre = corners[axis].midpoint(corners[axis + 2]);
        crop[axis] < centre && centre < crop[axis + 2]
    })
}

/// Intersection over union.
fn overlap(a: [f64; 4], b: [f64; 4]) -> f64 {
    let area = |[left, top, right, bottom]: [f64; 4]| (right - left).max(0.0) * (bottom - top).max(0.0);
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    shared / (area(a) + area(b) - shared)
}

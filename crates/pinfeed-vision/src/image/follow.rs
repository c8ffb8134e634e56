//! One picture under another's crops, flips and turns, at the same scale or a whole multiple of it.

use pinfeed_core::{Error, ErrorKind, Result};

use super::Image;
use crate::geometry::{Homography, Matrix, Window};
use crate::pad::Pad;
use crate::plan::{Operation, Plan};
use crate::resize::Filter;
use crate::warp::{Map, Warp};

impl Image {
    /// Goes on to move its pixels as `leader`'s were moved: by its crops, flips, pads, resizes and warps. Changes of
    /// colour, blurs and erasing are passed over. Borders have this image's own [fill](Self::with_fill).
    ///
    /// This image must have the size of the leader's original, or the same whole multiple of both its sides. Every size
    /// and place is then multiplied by that, so a crop covers whole pixels of both.
    ///
    /// ```
    /// # use pinfeed_core::Context;
    /// # use pinfeed_vision::{Image, PixelLayout};
    /// # let ctx = &mut Context::new(0);
    /// # let [low, high] = [100, 400].map(|side| Image::from_pixels(vec![0; side * side], side, side, PixelLayout::Gray).unwrap());
    /// let low = low.random_crop(48, 0, ctx).random_flip(ctx);
    /// let high = high.follow(&low)?;
    /// assert_eq!((high.height(), high.width()), (192, 192));
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn follow(mut self, leader: &Self) -> Result<Self> {
        let scale = self.scale_over(leader)?;
        self.fault = self.fault.or_else(|| leader.fault.clone());
        if let Some(name) = leader.host_only {
            self = self.host_only(name);
        }
        // The leader's plan starts from its source as stored, and this image matches it upright.
        self.plan.turn(match leader.applied_orientation() {
            6 => 8,
            8 => 6,
            same => same,
        });
        Ok(self.moved_as(&leader.plan, scale))
    }

    fn scale_over(&self, leader: &Self) -> Result<usize> {
        let ((rows, columns), (height, width)) = (leader.original_size(), (self.height(), self.width()));
        let scale = (height / rows).min(width / columns);
        if (height, width) == (rows * scale, columns * scale) {
            return Ok(scale);
        }
        let cure = match scale {
            0 => "transform the smaller one, and have the larger follow it".into(),
            _ => format!(
                "if their corners match, give it `crop(0, 0, {}, {})` first",
                rows * scale,
                columns * scale
            ),
        };
        let cause = format!(
            "a picture {width} pixels wide and {height} high is no whole multiple of the one that it follows, which was \
             {columns} wide and {rows} high; {cure}"
        );
        Err(match &self.path {
            Some(path) => Error::file(&**path, cause),
            None => Error::new(ErrorKind::Sample, cause),
        })
    }

    fn moved_as(self, plan: &Plan, scale: usize) -> Self {
        let staged = plan.stages.iter().fold(self, |image, stage| {
            image.seen_through(&stage.input, scale).moved_by(&stage.operation, scale)
        });
        staged.seen_through(&plan.window, scale)
    }

    fn seen_through(mut self, window: &Window, scale: usize) -> Self {
        let Window { x, y } = window;
        let (height, width) = (y.len() * scale, x.len() * scale);
        if window.is_black() {
            return self.crop(-(height as i64), 0, height, width);
        }
        let place = |pixels: usize| (pixels * scale) as i64;
        self = self.crop(
            place(y.kept().start),
            place(x.kept().start),
            y.kept().len() * scale,
            x.kept().len() * scale,
        );
        if x.is_reversed() {
            self = self.flip();
        }
        if y.is_reversed() {
            self = self.vertical_flip();
        }
        self.crop(-place(y.before()), -place(x.before()), height, width)
    }

    fn moved_by(mut self, operation: &Operation, scale: usize) -> Self {
        match *operation {
            Operation::Resize {
                height,
                width,
                filter: Filter::Resize(interpolation) | Filter::PartResize { interpolation, .. },
            } => {
                let own = self.interpolation;
                let resized = self
                    .with_interpolation(own.unwrap_or(interpolation))
                    .resize((height * scale, width * scale));
                Self { interpolation: own, ..resized }
            }
            Operation::Pad(Pad { x, y }) => {
                self.pad_with((x.before * scale, y.before * scale, x.after * scale, y.after * scale), x.mode)
            }
            Operation::Transpose => {
                self.plan.push(Operation::Transpose);
                self
            }
            Operation::Warp(warp) => self.warped_as(warp, scale as f64),
            Operation::Resize { filter: Filter::Gaussian { .. }, .. }
            | Operation::Effect(_)
            | Operation::MixChains(_) => self,
        }
    }

    fn warped_as(mut self, Warp { map, sampler, .. }: Warp, scale: f64) -> Self {
        let sampler = self.interpolation.map_or(sampler, Into::into);
        let homography = match map {
            Map::Affine(Matrix(rows)) => {
                return self.warp(Matrix(rows.map(|[a, b, shift]| [a, b, shift * scale])), sampler);
            }
            Map::Perspective(homography) if scale == 1.0 => Some(homography),
            Map::Perspective(homography) => {
                let (right, bottom) = (self.width() as f64, self.height() as f64);
                let corners = [[0.0, 0.0], [right, 0.0], [right, bottom], [0.0, bottom]];
                let moved =
                    |corner: [f64; 2]| homography.apply(corner.map(|at| at / scale)).map(|at| at * scale);
                Homography::between(corners, corners.map(moved))
            }
        };
        let Some(homography) = homography else {
            return self.misfit("the perspective that the image follows takes a corner to the horizon");
        };
        self.plan.push(Operation::Warp(Warp { map: Map::Perspective(homography), sampler, fill: self.fill }));
        self
    }
}

//! The transforms that an image has been given and that have not yet run.

use crate::effect::Effect;
use crate::geometry::{Matrix, Window, check_pixels};
use crate::pad::Pad;
use crate::resize::{Filter, Interpolation};
use crate::warp::{Map, Sampler, Warp};

/// A transform that does not fold into a window.
#[derive(Clone)]
pub enum Operation {
    Resize {
        height: usize,
        width: usize,
        filter: Filter,
    },
    Transpose,
    Pad(Pad),
    Warp(Warp),
    Effect(Effect),
    /// A weighted mean of the chains' results, in which the input has the weight that they leave.
    MixChains(Vec<Chain>),
}

/// Transforms of a stage's input that keep its shape.
#[derive(Clone)]
pub struct Chain {
    pub plan: Plan,
    pub weight: f32,
}

/// An operation, and the window through which it sees the result of the stage before it, or the source.
#[derive(Clone)]
pub struct Stage {
    pub input: Window,
    /// Those of the input.
    pub channels: usize,
    pub operation: Operation,
}

impl Stage {
    /// Where it takes the places of its input.
    fn map(&self) -> Map {
        let Window { x, y } = self.input;
        Map::Affine(match self.operation {
            Operation::Resize { height, width, .. } => {
                Matrix::scaling(width as f64 / x.len() as f64, height as f64 / y.len() as f64)
            }
            Operation::Pad(Pad { x, y }) => Matrix::translation([x.before as f64, y.before as f64]),
            Operation::Transpose => Matrix([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]),
            Operation::Warp(warp) => return warp.map,
            Operation::Effect(_) | Operation::MixChains(_) => Matrix::scaling(1.0, 1.0),
        })
    }
}

/// Stages in the order in which they run, and a window on the result.
#[derive(Clone)]
pub struct Plan {
    /// Empty, and so never allocated, for images that are only cropped, padded and flipped.
    pub stages: Vec<Stage>,
    pub window: Window,
    channels: u8,
}

impl Plan {
    #[inline]
    pub fn new(height: usize, width: usize, channels: usize) -> Self {
        Self { stages: Vec::new(), window: Window::whole(height, width), channels: channels as u8 }
    }

    /// Those of the result.
    #[inline]
    pub fn channels(&self) -> usize {
        self.channels.into()
    }

    /// About how many of the source's pixels the result needs. It leaves out the margins of filters.
    pub fn pixels_read(&self) -> usize {
        self.stages.iter().rev().fold(
            self.window.kept().pixels(),
            |needed, Stage { input, operation, .. }| {
                let made = match operation {
                    Operation::Resize { height, width, .. } => height * width,
                    Operation::Transpose => input.pixels(),
                    Operation::Pad(Pad { x, y }) => x.len() * y.len(),
                    Operation::Effect(effect) if effect.is_pointwise() => input.pixels(),
                    Operation::Effect(_) | Operation::Warp(_) | Operation::MixChains(_) => {
                        return input.kept().pixels();
                    }
                };
                (input.kept().pixels() as f64 * needed as f64 / made as f64) as usize
            },
        )
    }

    pub fn push(&mut self, operation: Operation) {
        let (input, channels) = (self.window, self.channels());
        self.window = match operation {
            Operation::Resize { height, width, .. } => Window::whole(height, width),
            Operation::Transpose => Window::whole(input.x.len(), input.y.len()),
            Operation::Pad(Pad { x, y }) => Window::whole(y.len(), x.len()),
            Operation::Warp(_) | Operation::Effect(_) | Operation::MixChains(_) => {
                Window::whole(input.y.len(), input.x.len())
            }
        };
        if let Operation::Effect(Effect::Grey { channels }) = operation {
            self.channels = channels;
        }
        self.stages.push(Stage { input, channels, operation });
    }

    /// Turns a picture of this EXIF orientation upright.
    pub fn turn(&mut self, orientation: u8) {
        if matches!(orientation, 5..=8) {
            self.push(Operation::Transpose);
        }
        if matches!(orientation, 2 | 3 | 6 | 7) {
            self.window.x.flip();
        }
        if matches!(orientation, 3 | 4 | 7 | 8) {
            self.window.y.flip();
        }
    }

    /// Goes on to move pixels as `other` does, but never blends or changes a level. Borders are black.
    pub fn follow(&mut self, other: &Self) {
        for Stage { input, operation, .. } in &other.stages {
            self.window.look_through(input);
            match *operation {
                // It picks pixels already, and not those under the centres.
                Operation::Resize { filter: Filter::Resize(Interpolation::Nearest), .. } => {
                    self.push(operation.clone())
                }
                Operation::Resize {
                    height,
                    width,
                    filter: Filter::Resize(_) | Filter::PartResize { .. },
                } => {
                    self.push(Operation::Resize {
                        height,
                        width,
                        filter: Filter::Resize(Interpolation::NearestExact),
                    });
                }
                Operation::Transpose | Operation::Pad(_) => self.push(operation.clone()),
                Operation::Warp(warp) => {
                    self.push(Operation::Warp(Warp { sampler: Sampler::Nearest, fill: [0; 3], ..warp }));
                }
                Operation::Resize { filter: Filter::Gaussian { .. }, .. }
                | Operation::Effect(_)
                | Operation::MixChains(_) => {}
            }
        }
        self.window.look_through(&other.window);
    }

    /// The bounds of what shows of a rectangle of the source. Both are left, top, right and bottom.
    pub fn locate(&self, [left, top, right, bottom]: [f64; 4]) -> Option<[f64; 4]> {
        let rectangle = [[left, right], [top, bottom]];
        let through = |window: &Window, [x, y]: [[f64; 2]; 2]| {
            Some([window.x.locate(x), window.y.locate(y)])
                .filter(|ends| ends.iter().all(|[low, high]| low < high))
        };
        let moved = self.stages.iter().try_fold(rectangle, |rectangle, stage| {
            let shown = through(&stage.input, rectangle)?;
            let corners = match stage.map() {
                Map::Affine(matrix) => matrix.corners(shown),
                Map::Perspective(homography) => homography.corners(shown),
            };
            Some([0, 1].map(|axis| {
                let places = corners.map(|corner| corner[axis]).into_iter();
                [places.clone().fold(f64::MAX, f64::min), places.fold(f64::MIN, f64::max)]
            }))
        });
        let [[left, right], [top, bottom]] = through(&self.window, moved?)?;
        Some([left, top, right, bottom])
    }

    /// Where a point of the source shows, unless some stage loses it.
    pub fn locate_point(&self, point: [f64; 2]) -> Option<[f64; 2]> {
        // A point on an edge may be taken just past it by rounding.
        let snapped =
            |place: f64| if (place - libm::rint(place)).abs() < 1e-6 { libm::rint(place) } else { place };
        let through = |window: &Window, [x, y]: [f64; 2]| {
            Some([window.x.locate_point(snapped(x))?, window.y.locate_point(snapped(y))?])
        };
        let moved = self
            .stages
            .iter()
            .try_fold(point, |point, stage| Some(stage.map().apply(through(&stage.input, point)?)));
        through(&self.window, moved?)
    }

    /// Whether the result is a mirror image of the source, however it is turned.
    pub fn is_mirrored(&self) -> bool {
        let flips = |window: &Window| window.x.is_reversed() != window.y.is_reversed();
        self.stages.iter().fold(flips(&self.window), |is_mirrored, stage| {
            let centre = [stage.input.x, stage.input.y].map(|span| span.len() as f64 / 2.0);
            is_mirrored ^ flips(&stage.input) ^ stage.map().mirrors(centre)
        })
    }

    /// Refuses a source of `(height, width)`, a stage's input or a result of more than `max_pixels`.
    #[inline]
    pub fn check_pixels(&self, (height, width): (usize, usize), max_pixels: u64) -> Result<(), String> {
        let check = |window: &Window| check_pixels(window.y.len(), window.x.len(), max_pixels);
        check_pixels(height, width, max_pixels)?;
        self.stages.iter().try_for_each(|stage| check(&stage.input))?;
        check(&self.window)
    }
}

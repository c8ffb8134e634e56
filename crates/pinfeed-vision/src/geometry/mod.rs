//! The transforms that an image has been given and that have not yet run.

mod window;

pub use window::{Rect, Span, Window};

/// The longest side of an image, before or after any transform. Sums of sides then fit in a `u32`.
pub const MAX_SIDE: usize = 1 << 24;

/// A transform that does not fold into a window.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Resize { height: usize, width: usize },
    Transpose,
}

/// A step, and the window through which it sees the result of the stage before it, or the source.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub input: Window,
    pub step: Step,
}

/// Stages in the order in which they run, and a window on the result.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Empty, and so never allocated, for images that are only cropped, padded and flipped.
    pub stages: Vec<Stage>,
    pub window: Window,
}

impl Plan {
    #[inline]
    pub fn new(height: usize, width: usize) -> Self {
        Self { stages: Vec::new(), window: Window::whole(height, width) }
    }

    pub fn push(&mut self, step: Step) {
        let input = self.window;
        self.window = match step {
            Step::Resize { height, width } => Window::whole(height, width),
            Step::Transpose => Window::whole(input.x.len(), input.y.len()),
        };
        self.stages.push(Stage { input, step });
    }

    /// The largest picture that a stage reads, or that the plan gives.
    #[inline]
    pub fn largest_window(&self) -> &Window {
        let inputs = self.stages.iter().map(|stage| &stage.input);
        inputs
            .fold(&self.window, |largest, next| if next.pixels() > largest.pixels() { next } else { largest })
    }
}

/// Refuses an image with no pixels, or with a side above [`MAX_SIDE`].
#[inline]
pub fn check_sides(height: usize, width: usize) -> Result<(), String> {
    if (1..=MAX_SIDE).contains(&height) && (1..=MAX_SIDE).contains(&width) {
        return Ok(());
    }
    Err(format!(
        "an image cannot be {width} pixels wide and {height} high; each side must be 1 to {MAX_SIDE}"
    ))
}

/// Refuses an image of more than `max_pixels`.
#[inline]
pub fn check_pixels(height: usize, width: usize, max_pixels: u64) -> Result<(), String> {
    if height as u64 * width as u64 <= max_pixels {
        return Ok(());
    }
    Err(format!(
        "an image {width} pixels wide and {height} high is past the limit of {max_pixels} pixels; raise `max_pixels` if it is real"
    ))
}

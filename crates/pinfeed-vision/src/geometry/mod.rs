//! Places in a picture, and the limits on its size.

mod homography;
mod matrix;
mod window;

pub use homography::Homography;
pub use matrix::Matrix;
pub use window::{Rect, Span, Window};

/// The longest side of an image, before or after any transform. Sums of sides then fit in a `u32`.
pub const MAX_SIDE: usize = 1 << 24;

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

//! From blocks of coefficients to lines of RGB.

mod paint;
mod planes;
mod upsample;

pub use paint::Painter;
pub use planes::Planes;

/// Lines are read and upsampled in whole multiples of this many samples, so that no loop has a slow tail.
const GROUP: usize = 32;

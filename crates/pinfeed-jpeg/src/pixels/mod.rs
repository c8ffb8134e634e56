//! From blocks of coefficients to lines of RGB.

mod paint;
mod planes;
mod upsample;

pub use paint::Painter;
pub use planes::Planes;

//! What Python holds beside pictures, and a worker computes: masks, rasters and sounds.
//!
//! These classes are public as they stand, so their doc comments are Python's docstrings.

mod base;
mod masks;
mod objects;
mod raster;
mod sound;

pub use base::Lazy;
pub use masks::{Mask, MaskStack};
pub use objects::{Objects, Targets};
pub use raster::Raster;
pub use sound::{Mel, Sound};

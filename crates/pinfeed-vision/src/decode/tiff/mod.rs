//! TIFF files, as stored values and as RGB.
//!
//! A page's `tags` say how its values are cut into chunks, which are strips or tiles. Each chunk that a region
//! needs goes through `compression` and `predictor`, and for an image the values go on through `colour`.
//!
//! The `tiff` crate is not used, as it drops bands that are not alpha, and lacks palettes and reversed bits.

mod chunks;
mod colour;
mod compression;
mod fax;
mod page;
mod predictor;
mod stack;
mod tags;

pub use colour::rgb;
pub use page::Page;

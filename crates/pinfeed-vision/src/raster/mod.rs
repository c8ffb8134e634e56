//! Pictures as arrays of their own element type and channels.
//!
//! A [`Raster`] has its crops and flips noted by an image, and its `values` read straight into the batch.

mod array;
mod png;
mod pnm;
mod sample;
mod transforms;
mod values;

pub use array::{ChannelAxis, Raster};

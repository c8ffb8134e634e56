//! Checks that several fuzz targets share.

pub mod array;
pub mod jpeg;
#[cfg(feature = "turbo")]
pub mod turbo;

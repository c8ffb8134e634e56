//! Checks that several fuzz targets share.

pub mod array;
pub mod jpeg;
#[cfg(feature = "tables")]
pub mod table;
#[cfg(feature = "turbo")]
pub mod turbo;

//! Data sets of pictures: class folders, plain folders, manifests, tar shards and tables.

mod files;
mod folder;
mod listed;
mod manifest;
mod rows;
mod shards;
#[cfg(feature = "table")]
mod table;

pub use files::{ImageFiles, path_of};
pub use folder::ImageFolder;
pub use manifest::{ImageManifest, ImageManifestOptions};
pub use rows::ImageRows;
pub use shards::ImageShards;
#[cfg(feature = "table")]
pub use table::ImageTable;

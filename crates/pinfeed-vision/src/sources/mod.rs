//! Data sets of pictures: class folders, plain folders, manifests and tar shards.

mod files;
mod folder;
mod listed;
mod manifest;
mod rows;
mod shards;

pub use files::{ImageFiles, path_of};
pub use folder::ImageFolder;
pub use manifest::{ImageManifest, ImageManifestOptions};
pub use rows::ImageRows;
pub use shards::ImageShards;

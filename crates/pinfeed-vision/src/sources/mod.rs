//! Data sets of pictures: class folders, plain folders, manifests and tar shards.

mod files;
mod folder;
mod manifest;
mod shards;

pub use files::ImageFiles;
pub use folder::ImageFolder;
pub use manifest::{ImageManifest, ImageRows, ManifestOptions};
pub use shards::ImageShards;

/// The files that count as pictures: torchvision's, and GIF. The content decides how each is decoded.
const EXTENSIONS: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "tif", "tiff", "gif", "ppm", "pgm"];

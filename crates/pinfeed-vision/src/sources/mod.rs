//! Data sets of pictures: class folders, plain folders, manifests, tar shards, tables, COCO files and
//! folders of masks.

mod coco;
mod files;
mod folder;
mod listed;
mod manifest;
mod mask_folder;
mod rows;
mod shards;
#[cfg(feature = "table")]
mod table;

pub use coco::{Coco, CocoCategory, CocoOptions};
pub use files::{ImageFiles, path_of};
pub use folder::ImageFolder;
pub use manifest::{ImageManifest, ImageManifestOptions};
pub use mask_folder::{MaskFolder, MaskFolderOptions};
pub use rows::ImageRows;
pub use shards::ImageShards;
#[cfg(feature = "table")]
pub use table::ImageTable;

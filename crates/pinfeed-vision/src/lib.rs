//! Images, their transforms and their sources for [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.
//!
//! An [`Image`] only notes its transforms, in a `Plan`. When it is written to its batch,
//! `render` works out which region the plan reads, has `decode` supply it, and runs each stage:
//! a `resize`, a `pad`, a `warp` or an `effect`.

mod annotation;
mod decode;
mod effect;
mod extension;
mod geometry;
mod image;
mod index_builder;
mod memory;
mod pad;
mod pixels;
mod plan;
mod raster;
mod reduce;
mod render;
mod resize;
mod sources;
mod warp;

pub use crate::annotation::{
    BoxFormat, Boxes, IouCrop, Keypoints, Mask, MaskStack, Objects, Targets, WideMask,
};
pub use crate::extension::ImageOptions;
pub use crate::image::{
    AutoAugmentPolicy, CIFAR10, CIFAR100, Float, IMAGENET, Image, ImageTensor, IntoImages, MNIST, Mix,
    Mixable, Normalization, Padding, PixelLayout, Size, SoftLabel, Spread, TimmRandAugment, UNIT,
};
pub use crate::index_builder::{IndexBuilder, IndexSummary};
pub use crate::pad::PadMode;
pub use crate::raster::{ChannelAxis, Raster};
pub use crate::resize::Interpolation;
#[cfg(feature = "table")]
pub use sources::ImageTable;
pub use sources::{Coco, CocoCategory, CocoOptions, MaskFolder, MaskFolderOptions};
pub use sources::{ImageFiles, ImageFolder, ImageManifest, ImageManifestOptions, ImageRows, ImageShards};

/// What the benches and the Python package reach.
#[doc(hidden)]
pub mod internal {
    pub use crate::extension::Key;
    pub use crate::image::foreign::{erased_part, file_of, is_exact_jpeg, with_pixels};
    pub use crate::sources::path_of;
}

//! Images, their transforms and their sources for [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.
//!
//! An [`Image`] only notes its transforms, in a `geometry::Plan`. When it is written to its batch,
//! `render` works out which region the plan reads, has `decode` supply it, and runs `resize`.

mod decode;
mod geometry;
mod image;
mod pixels;
mod render;
mod resize;
mod sources;
mod store;

pub use crate::image::{
    CIFAR10, CIFAR100, Float, IMAGENET, Image, ImageTensor, IntoImages, MNIST, Normalization, Padding,
    PixelLayout, Size, UNIT,
};
pub use crate::store::{ImageOptions, IndexBuilder, IndexSummary};
pub use sources::{ImageFiles, ImageFolder, ImageManifest, ImageRows, ImageShards, ManifestOptions};

/// What the benches reach.
#[doc(hidden)]
pub mod internal {
    pub use crate::store::Key;
}

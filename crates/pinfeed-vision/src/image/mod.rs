//! The image that users hold: where its pixels come from, and what is to be done to them.

mod affine;
mod arguments;
mod arrays;
mod augment;
mod colour;
mod erase;
mod follow;
pub mod foreign;
mod mix;
mod mixture;
mod normalization;
mod perspective;
mod picture;
mod random;
mod resident;
mod soft_label;
mod spare_bytes;
mod tensor;
mod transforms;

pub use arguments::{Padding, Size, Spread};
pub use arrays::IntoImages;
pub use augment::{AutoAugmentPolicy, TimmRandAugment};
pub use mix::{Mix, Mixable};
pub use normalization::{CIFAR10, CIFAR100, IMAGENET, MNIST, Normalization, UNIT};
pub use picture::Image;
pub use soft_label::SoftLabel;
pub use tensor::{Float, ImageTensor};

pub use crate::decode::PixelLayout;

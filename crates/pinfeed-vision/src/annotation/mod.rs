//! Masks and boxes, which follow an image's transforms.

mod boxes;
mod mask;
mod mask_file;

pub use boxes::Boxes;
pub use mask::Mask;

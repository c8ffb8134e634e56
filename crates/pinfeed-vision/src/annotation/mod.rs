//! Masks, boxes and points, which follow an image's transforms.

mod boxes;
mod iou_crop;
mod keypoints;
mod mask;
mod mask_file;
mod objects;
mod picks;
mod polygon;
mod runs;
mod stack;
mod targets;
mod wide_mask;

pub use boxes::{BoxFormat, Boxes};
pub use iou_crop::IouCrop;
pub use keypoints::{Keypoints, mirror_order};
pub use mask::Mask;
pub use objects::{Object, Objects, check_in_picture};
pub use runs::Runs;
pub use stack::MaskStack;
pub use targets::Targets;
pub use wide_mask::WideMask;

//! The automatic augmentations: one set of operations, and a file for each way of drawing from it.

mod aug_mix;
mod auto_augment;
mod operations;
mod rand_augment;
mod timm;

pub use auto_augment::AutoAugmentPolicy;
pub use timm::TimmRandAugment;

//! A sound and its pending transforms.

mod description;
mod length;
mod render;
mod transforms;

pub use description::Sound;
pub(crate) use description::{Place, is_long, open_in_parts};
pub use length::SoundLength;
pub(crate) use render::{Workspace, compute_now};

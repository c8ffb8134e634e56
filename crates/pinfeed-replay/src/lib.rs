//! The replay buffer of [pinfeed](https://docs.rs/pinfeed): actors write to it while a loader samples it.
//!
//! Depend on `pinfeed` with its `replay` feature, which re-exports what is public here.

#![forbid(unsafe_code)]

mod buffer;
mod builder;
mod compressed;
mod items;
mod lz4;
mod pace;
mod priority;
mod replay;
mod sampled;
mod tree;
mod writer;

pub use builder::ReplayBuilder;
pub use compressed::Compressed;
pub use replay::Replay;
pub use sampled::{Sampled, SampledBatch};
pub use writer::{InsertError, ReplayWriter};

//! Streams that resume: their sources and steps, and their loader.

mod item;
mod loader;
mod sources;
mod steps;

pub use loader::StreamLoader;
pub use steps::{Stream, Tokenizer};

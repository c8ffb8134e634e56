//! Lists of loose files, one a sample.

mod files;
mod left_out;
mod names;
mod tree;
mod walk;

pub use files::FileList;
pub use names::{has_extension, is_hidden, shard_ending, visible_in};
pub use tree::ClassTree;

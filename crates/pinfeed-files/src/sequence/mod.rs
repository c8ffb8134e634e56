//! Files that a stream's lanes read in sequence.

mod file;
mod tee;

pub use file::StreamFile;
pub use tee::{RecordReader, Tee};

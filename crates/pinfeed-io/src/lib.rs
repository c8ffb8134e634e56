//! How bytes get from a file to a worker of [pinfeed](https://docs.rs/pinfeed): mapped, preloaded or read.
//!
//! Depend on `pinfeed`, which re-exports what is meant for users. This crate's own API is not stable.

mod blob;
mod bytes;
mod failure;
mod file;
mod file_system;
mod os;
mod read_ahead;
mod reader;
mod recycle;
mod slices;
mod stamp;
mod storage;

pub use self::bytes::Bytes;
pub use blob::Blob;
pub use failure::explain;
pub use file::{fetch_file, preload_file, read_file, read_stamped};
pub use read_ahead::ReadAhead;
pub use reader::BlobReader;
pub use recycle::zeroed;
pub use slices::SliceSource;
pub use stamp::Stamp;
pub use storage::Storage;

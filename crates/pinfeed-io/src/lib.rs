//! How bytes get from a file to a worker of [pinfeed](https://docs.rs/pinfeed): mapped, preloaded or read.
//!
//! Depend on `pinfeed`, which re-exports what is meant for users. This crate's own API is not stable.

mod blob;
mod block;
mod bytes;
mod content;
mod data_file;
mod disk_cache;
mod failure;
mod fetcher;
mod file;
mod file_system;
mod loose;
pub mod notes;
mod object;
mod onward;
mod options;
mod os;
mod read_ahead;
mod reader;
mod recycle;
mod slices;
mod stamp;
mod storage;
#[cfg_attr(not(feature = "remote"), path = "store/absent.rs")]
mod store;
pub mod url;

pub use self::bytes::Bytes;
pub use blob::Blob;
pub use block::{Block, MAX_BLOCK_BYTES, check_block_size};
pub use content::Content;
pub use data_file::DataFile;
pub use failure::explain;
pub use file::preload_file;
pub use loose::{LooseFiles, read_file, read_stamped, stamp_of};
pub use object::list;
pub use onward::Onward;
pub use options::{FetchOptions, has_disk_cache};
pub use read_ahead::ReadAhead;
pub use reader::BlobReader;
pub use recycle::zeroed;
pub use slices::SliceSource;
pub use stamp::{Entry, Stamp};
pub use storage::Storage;

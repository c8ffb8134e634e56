//! The file sources of [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.

mod arena;
mod array;
mod classes;
mod column_names;
mod impostor;
mod inflated;
#[doc(hidden)]
pub mod json_line;
mod list;
mod manifest;
mod notation;
mod numbers;
mod parallel;
mod quoting;
mod sequence;
mod shards;
mod table_format;
mod tokens;

use pinfeed_io as storage;

#[doc(hidden)]
pub use array::{ARRAY_EXTENSIONS, array_in_memory, as_one_row, untyped};
pub use array::{AnyArray, AnyRow, Array, ArrayFile, ArrayFiles, ArrayFolder, Cifar, Records, Row};
pub use classes::Classes;
#[doc(hidden)]
pub use impostor::{identify_impostor, identify_packing};
#[doc(hidden)]
pub use list::{ClassTree, FileList, is_hidden, visible_in};
#[doc(hidden)]
pub use manifest::{Labelling, ListedFiles, PathColumn, TextTable};
pub use manifest::{Manifest, ManifestOptions};
#[doc(hidden)]
pub use numbers::NumberColumns;
pub use numbers::NumberTable;
#[doc(hidden)]
pub use sequence::{RecordReader, StreamFile, Tee};
#[doc(hidden)]
pub use shards::{MemberChoice, has_labels, label_of, member_error, missing_member, place_of};
pub use shards::{TarRecord, TarSample, TarShards};
#[doc(hidden)]
pub use storage::{
    Blob, BlobReader, Entry, ReadAhead, Stamp, list as list_folder, read_file, read_stamped, stamp_of, url,
    zeroed,
};
pub use storage::{Bytes, DataFile, FetchOptions, Storage};
pub use tokens::{TokenPairs, TokenWindows, Tokens};
#[doc(hidden)]
pub use {inflated::Packing, parallel::open_each, shards::expand_pattern, table_format::TableFormat};

//! Data sets of sounds: class folders, plain folders, manifests, tar shards and tables.

mod durations;
mod folders;
mod listed;
mod manifest;
mod shards;
mod spans;
#[cfg(feature = "table")]
mod table;

pub use folders::{SoundFiles, SoundFolder};
pub use manifest::{SoundManifest, SoundManifestOptions, SoundRows};
pub use shards::SoundShards;
#[cfg(feature = "table")]
pub use table::SoundTable;

//! Sounds, their transforms and their sources for [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.
//!
//! `sources` give each `sound` a file, whose header `decode` reads. Writing the sound traces its transforms
//! back to a span of that file, which is decoded, and may go through `resample` and `mel`.

mod decode;
mod lanes;
mod limits;
mod mel;
mod resample;
mod sound;
mod sources;

pub use mel::{LogMel, Mel, MelLog, MelOptions, MelScale};
pub use sound::{Sound, SoundLength};
#[cfg(feature = "table")]
pub use sources::SoundTable;
pub use sources::{SoundFiles, SoundFolder, SoundManifest, SoundManifestOptions, SoundRows, SoundShards};

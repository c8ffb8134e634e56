//! The program, run as a user runs it.

mod bench;
mod check;
mod coco;
mod export;
mod fixtures;
mod outputs;
mod own_files;
mod ranks;
mod sandbox;
#[cfg(feature = "tokenizers")]
mod text;

//! A JPEG decoder that decodes only a region, and gives the same bytes as libjpeg-turbo.
//!
//! A JPEG's coefficients are one serial chain of Huffman codes. The first time a file is read, the
//! decoder surveys that whole chain, which proves it sound and yields a small *index* of places to
//! start from. With the index, later reads decode only what lies under the region.
//!
//! ```no_run
//! use pinfeed_jpeg::{Decoder, Jpeg, Region};
//!
//! let bytes = std::fs::read("photograph.jpg")?;
//! let jpeg = Jpeg::parse(&bytes)?;
//! let region = Region { x: 40, y: 30, width: 224, height: 224 };
//! let mut rgb = vec![0; region.rgb_len()];
//!
//! let mut decoder = Decoder::new();
//! let index = decoder.decode_and_learn(&jpeg, region, 800, &mut rgb)?.map(<[u8]>::to_vec);
//! if let Some(index) = index {
//!     decoder.decode_indexed(&jpeg, region, &index, &mut rgb)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A file moves through the modules in this order: `header`, `entropy` (with `index`), `pixels`. One that is
//! progressive, or otherwise not of the plain kind, goes through `scans` in place of `entropy`.

mod crop;
mod decoder;
mod entropy;
mod error;
mod header;
mod index;
mod kernels;
mod packed;
mod pixels;
mod region;
mod scans;

pub use decoder::Decoder;
pub use error::Error;
pub use header::{Jpeg, check_and_tidy};
pub use kernels::InstructionSet;
pub use region::Region;

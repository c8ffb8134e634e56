//! Reading a file's header, and decoding any span of it to the bits that it has in the whole.
//!
//! symphonia decodes the packets. They are found here, since its readers seek too coarsely for that, pass over
//! damage in silence, and take a file that is cut short for one that has ended.

mod error;
mod flac;
mod identify;
mod mp3;
mod ogg;
mod packet;
mod reader;
mod recording;
mod seek;
mod signal;
mod wav;

pub use reader::LONG_BYTES;
pub use recording::Recording;
pub use signal::Signal;

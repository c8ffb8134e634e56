//! Streams: samples that are produced as the run goes, with no length and no random access.

mod feeder;
mod loader;
mod producers;
mod supply;

pub use loader::{StreamBatches, StreamLoader, Streamed};
pub use producers::{Stream, chunked_stream};

//! The loaders: from a builder to batches in the user's loop.

mod builder;
mod feed;
mod indexed;
mod laned;
mod source;
mod state;
mod state_text;
mod stream;

pub use builder::{LoaderBuilder, ending_with, extension_mut, with_whole_batches};
pub use feed::Feed;
pub use indexed::{BatchQueue, DrivenLoader, Epoch, Epochs, Loader, loader};
pub use laned::{LaneLoader, LaneState, Laned};
pub use source::Indexed;
pub use state::State;
pub use stream::{Stream, StreamBatches, StreamLoader, Streamed, chunked_stream};

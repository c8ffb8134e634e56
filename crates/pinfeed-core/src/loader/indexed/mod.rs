//! The loader over a data set.

mod build;
mod driven;
mod epoch;
mod loader;
mod progress;
mod read_ahead;
mod step_count;
mod supply;

pub use build::loader;
pub use driven::{BatchQueue, DrivenLoader};
pub use epoch::{Epoch, Epochs};
pub use loader::Loader;

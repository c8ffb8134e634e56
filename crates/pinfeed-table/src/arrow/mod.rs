//! Arrow's arrays, and its files.

mod cells;
mod ipc;

pub use cells::{cell_of, check_type, is_media};
pub use ipc::ArrowPart;

/// The key of a schema's metadata under which Hugging Face describes the columns.
pub const FEATURES: &str = "huggingface";

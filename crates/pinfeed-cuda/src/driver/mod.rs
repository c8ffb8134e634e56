//! Owning types over cudarc's checked calls.
//!
//! cudarc's safe layer is not used: it leaves its context current, which moves the framework's current
//! device, and it synchronises the context when the first stream is made.

mod context;
mod library;
mod memory;
mod stream;

pub use context::Context;
use cudarc::driver::DriverError;
pub use library::check_device;
pub use memory::{DeviceMemory, PinnedMemory};
pub use stream::{Event, SideStream, Stream};

pub type Result<T> = std::result::Result<T, pinfeed_core::BoxError>;

/// The driver's own words for `error`, and its name.
fn describe(error: DriverError) -> String {
    match error.error_string() {
        Ok(words) => format!("{} ({:?})", words.to_string_lossy(), error.0),
        Err(_) => format!("{:?}", error.0),
    }
}

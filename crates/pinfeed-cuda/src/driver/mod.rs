//! Owning types over the driver's calls.
//!
//! We bind these few ourselves. cudarc opens `libcuda.so` before `libcuda.so.1`, which finds a toolkit's stub,
//! and its build depends on whichever nvcc is installed.

mod context;
mod library;
mod memory;
mod module;
mod stream;

pub use context::Context;
pub use library::check_device;
pub use memory::{DeviceMemory, PinnedMemory};
pub use module::{Grid, Module};
pub use stream::{Event, SideStream, Stream};

pub type Result<T> = std::result::Result<T, pinfeed_batch::BoxError>;

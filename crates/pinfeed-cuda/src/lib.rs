//! The CUDA ring of [pinfeed](https://docs.rs/pinfeed): pinned slots, a side stream, device slots and
//! the convert kernel. It needs no toolkit to build, and loads the driver when a ring is opened.
//!
//! Depend on `pinfeed`. This crate's own API is not stable.
//!
//! A batch is written into a pinned slot by the workers (`pinned`), copied into a device slot on the
//! side stream (`transfer`), and converted into the user's tensors on the compute stream (`ring`).
//! The side stream never touches a user's tensor: a framework's allocator hands out a freed block at
//! once, while kernels queued on the compute stream may still be using it.

mod driver;
mod fence;
mod idle;
mod kernel;
mod pinned;
mod ring;
mod shelf;
mod transfer;

pub use driver::check_device;
pub use pinned::CudaSlot;
pub use ring::{CudaRing, CudaTicket, Framework};

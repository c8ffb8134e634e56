//! The CUDA ring of [pinfeed](https://docs.rs/pinfeed): pinned slots, a side stream, device slots and
//! the kernels. It needs no toolkit to build, and loads the driver when a device is asked for.
//!
//! Depend on `pinfeed`. This crate's own API is not stable.
//!
//! A batch is written into a pinned slot by the workers (`pinned`), copied into a device slot on the
//! side stream (`transfer`), and made into the user's tensors on the compute stream (`device`).
//! The side stream never touches a user's tensor: a framework's allocator hands out a freed block at
//! once, while kernels queued on the compute stream may still be using it.

mod device;
mod device_slot;
mod driver;
mod fence;
mod idle;
mod kernel;
mod pinned;
mod pool;
mod resident;
mod transfer;
mod waits;

pub use device::cuda;
#[cfg(feature = "omit-waits")]
#[doc(hidden)]
pub use waits::{Wait, omit};

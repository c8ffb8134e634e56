//! What only Linux offers. Elsewhere CPU times are unknown, and sizes are zero.

mod figures;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod system;

pub use figures::CpuTimes;
pub use system::*;

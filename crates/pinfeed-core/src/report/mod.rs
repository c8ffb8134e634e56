//! The report: where a loader's time and memory have gone, and what to do about it.

mod display;
mod figures;
mod judge;
mod memory;

pub use figures::{Report, SlowSample, Stages, Waits};
pub(crate) use judge::Facts;
pub use memory::Memory;
pub(crate) use memory::{Held, History};

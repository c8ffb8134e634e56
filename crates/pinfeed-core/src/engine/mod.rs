//! What loaders over data sets and over streams share: the pool, the rings, and the steps in flight.

mod depth;
mod options;
mod prefetch;
mod shared;

pub(crate) use options::Options;
pub(crate) use prefetch::{Deliver, Prefetch, Supply};
pub(crate) use shared::Engine;

//! Copying values into another type: exactly, or to the nearest that it has.

mod exact;
mod rounded;

pub use exact::{Cast, Inexact};

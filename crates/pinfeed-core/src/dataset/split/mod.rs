//! Dividing a data set into parts or folds.

mod checks;
mod dealing;
mod fair;
mod fixed;

pub use fair::Split;
pub(super) use fixed::split;

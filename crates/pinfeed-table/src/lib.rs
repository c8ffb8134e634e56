//! Parquet, Arrow and MDS files as data sets of [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.

mod arrow;
mod cell;
mod layout;
mod mds;
mod numbers;
mod options;
mod parquet;
mod part;
mod stream;
mod table;

pub use cell::{Cell, TableRow};
pub use options::TableOptions;
pub use table::Table;

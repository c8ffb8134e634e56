//! [pinfeed](https://docs.rs/pinfeed) for [burn](https://docs.rs/burn).
//!
//! [`Burn`] is the backend, for a loop of your own. [`BurnLoader`] is burn's `DataLoader`, for a `Learner`.

mod backend;
mod bytes;
mod column;
mod data_loader;
mod dealer;

pub use backend::Burn;
pub use column::{Column, OfKind};
pub use data_loader::BurnLoader;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/frameworks.md")]
mod manual {}

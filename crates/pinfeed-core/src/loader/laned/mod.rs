//! The loader over lanes.
//!
//! Workers take turns at each lane's `runner`. The `dealer` puts their rows into steps, and the `supply` hands
//! those to the loop, in agreement with the other ranks.

mod build;
mod dealer;
mod loader;
mod runner;
mod state;
mod supply;

pub use build::Laned;
pub use loader::LaneLoader;
pub use state::LaneState;

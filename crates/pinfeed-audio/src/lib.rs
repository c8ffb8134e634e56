//! Sounds, their transforms and their sources for [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.

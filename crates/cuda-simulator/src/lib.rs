//! A stand-in for `libcuda.so.1` with two devices, preloaded under the real libtorch or candle.
//!
//! Data moves as soon as a call is made, so it arrives right even under a race. What a real device
//! might have done is judged with vector clocks, so a missing wait shows on every run, and overlap is
//! judged with a virtual clock, so nothing sleeps. It encodes our reading of CUDA's rules, and never
//! stands in for a figure from a GPU. Of either library, only allocation and dense copies can run on it.

#![allow(non_snake_case, reason = "the names are CUDA's")]

mod access;
mod candle;
mod capture;
mod clock;
mod control;
mod driver;
mod interface;
mod kernel;
mod machine;
mod memory;
mod runtime;

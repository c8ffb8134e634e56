//! The tch backend on the CPU, on the simulated driver, and on a GPU.
//!
//! A test has one body, and runs once for each place that its `runs_on!` names. Those on `hardware`
//! are ignored unless asked for, with `--ignored`.

#[macro_use]
mod rig;

mod backends;
mod compiler;
mod control;
mod dataset;
mod devices;
mod failures;
mod graphs;
mod large;
mod ownership;
mod protocol;
mod report;
mod resident;
mod ring;
mod samples;
mod simulator;
mod timing;
mod values;

pinfeed_tch::load_libtorch_cuda_before_main!();

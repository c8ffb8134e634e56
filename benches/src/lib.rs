//! What several of the benchmarks in `src/bin` share.

#[cfg(target_os = "linux")]
pub mod disk;

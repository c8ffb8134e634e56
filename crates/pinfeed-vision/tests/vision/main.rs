//! Images, as a user meets them.

mod annotations;
mod batches;
#[cfg(target_os = "linux")]
mod cached_files;
#[cfg(target_os = "linux")]
mod child;
mod fixtures;
mod formats;
mod index_file;
mod mixing;
#[cfg(target_os = "linux")]
mod oversized;
#[cfg(target_os = "linux")]
mod ranks;
mod rare_files;
mod rasters;
mod recipes;
mod regions;
mod steps;
mod store;
mod transforms;

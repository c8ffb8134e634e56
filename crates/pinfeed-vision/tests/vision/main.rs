//! Images, as a user meets them.

mod annotations;
mod batches;
#[cfg(target_os = "linux")]
mod cached_files;
#[cfg(target_os = "linux")]
mod child;
mod coco;
mod fixtures;
mod formats;
mod index_file;
mod mask_folders;
mod mixing;
mod objects;
#[cfg(target_os = "linux")]
mod oversized;
mod padded;
#[cfg(target_os = "linux")]
mod ranks;
mod rare_files;
mod rasters;
mod recipes;
mod regions;
mod steps;
mod store;
mod transforms;

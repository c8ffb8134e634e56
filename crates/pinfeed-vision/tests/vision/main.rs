//! Images, as a user meets them.

mod annotations;
mod batches;
mod fixtures;
mod formats;
mod index_file;
mod mixing;
mod rare_files;
mod recipes;
mod steps;
mod store;
mod transforms;

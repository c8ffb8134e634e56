//! Images, as a user meets them.

mod batches;
mod fixtures;
mod formats;
mod index_file;
mod rare_files;
mod store;
mod transforms;

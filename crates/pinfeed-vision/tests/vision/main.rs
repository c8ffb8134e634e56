//! Images, as a user meets them.

mod batches;
mod fixtures;
mod formats;
mod index_file;
mod store;
mod transforms;

//! Images, as a user meets them.

mod fixtures;
mod formats;
mod transforms;

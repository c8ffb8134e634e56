//! The decoder, through its public API.

mod damage;
mod files;
mod header;
mod index;
mod pixels;
mod scans;

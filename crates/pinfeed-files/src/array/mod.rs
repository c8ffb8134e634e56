//! Arrays in files, as data sets of their rows.
//!
//! A parser in [`format`] turns a header into a [`layout`], which is checked against the file and becomes
//! a [`stored`] array. Its [`reader`] gives rows as views of the file, which are copied straight into the batch.

mod any;
mod cifar;
mod file;
mod folder;
mod format;
mod layout;
mod memory;
#[cfg(any(feature = "ndarray-0_16", feature = "ndarray-0_17"))]
mod ndarray;
pub(crate) mod prefetch;
mod raw;
mod reader;
mod records;
mod row;
mod stored;
mod typed;
mod views;

pub use any::AnyArray;
pub use cifar::Cifar;
pub use file::ArrayFile;
pub use folder::{ARRAY_EXTENSIONS, ArrayFiles, ArrayFolder, as_one_row};
pub(crate) use format::is_npy;
pub use memory::array_in_memory;
pub(crate) use memory::parsed_array;
pub(crate) use reader::RowReader;
pub use records::Records;
pub use row::{AnyRow, Row, untyped};
pub use typed::Array;

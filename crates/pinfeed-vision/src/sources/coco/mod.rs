//! COCO's annotation files.
//!
//! Opening one is a `scan` of its `entries`, which leaves a `catalog` of where each picture's annotations are. Loading a
//! sample reads those from the file again, each as an `object`.

mod catalog;
mod dataset;
mod entries;
mod json;
mod object;
mod open;
mod options;
mod reader;
mod scan;

pub use catalog::CocoCategory;
pub use dataset::Coco;
pub use options::CocoOptions;

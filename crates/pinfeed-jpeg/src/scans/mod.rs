//! From the scans of a progressive file, or of any other that is not plain, to blocks of coefficients.
//!
//! All scans are read side by side, a row of MCUs at a time, so only one row of coefficients ever exists. A
//! refining scan needs to know which of a block's coefficients are not zero, and nothing else of them. So
//! outside the region a block is one word of 64 bits. An `index` holds where each scan stands as a row begins.

mod bits;
mod blocks;
mod index;
mod reader;
mod row;
mod scan;
mod table;

pub use index::typical_len;
pub use reader::ScanReader;

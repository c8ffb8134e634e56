//! From the scan of a plain file to blocks of coefficients.
//!
//! Two passes read the Huffman codes. The `survey` follows their lengths through the whole scan and
//! notes an [`Entry`] for every MCU. Then `rows` decodes the values under a region, from one entry a
//! row. An index stands in for the survey. Both passes run several `lanes` at once.

mod code;
mod lanes;
mod position;
mod rows;
mod scan;
mod stream;
mod survey;
mod tables;
mod walk;

pub use code::{Code, Codes, Symbol};
pub use rows::{RowReader, RowStart};
pub use scan::{Entry, Scan};
pub use stream::{BitStream, Bits, SURPLUS};
pub use survey::Survey;
pub use tables::Tables;

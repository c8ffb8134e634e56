//! From the scan's bytes to blocks of coefficients.
//!
//! Two passes read the Huffman codes. The `survey` follows their lengths through the whole scan and
//! notes an [`Entry`] for every MCU. Then `rows` decodes the values under a region, from one entry a
//! row. An index stands in for the survey. Both passes run several `lanes` at once.

mod code;
mod lanes;
mod position;
mod rows;
mod stream;
mod survey;
mod tables;
mod walk;

pub use code::Codes;
pub use rows::{RowReader, RowStart};
pub use stream::Stream;
pub use survey::Survey;
pub use tables::Tables;

use crate::{header::Frame, kernels::InstructionSet};

/// All that is needed to start decoding at an MCU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// Where the MCU starts in the [`Stream`].
    pub bit: u32,
    /// Each component's last DC coefficient, which its next one is coded against. Sums wrap.
    pub dc: [i16; 3],
}

/// One file, ready for either pass.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub frame: &'a Frame<'a>,
    pub stream: &'a Stream,
    pub codes: &'a Codes,
    pub tables: &'a Tables,
    pub set: InstructionSet,
}

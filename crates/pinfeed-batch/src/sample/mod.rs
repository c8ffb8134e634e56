//! Samples: values that describe their columns, write one row of each, and name their batch type.

mod assemble;
mod field;
mod group;
mod host_value;
mod optional;
mod packed;
mod plain;
mod record;
mod sequence;
mod shaped;
mod traits;

pub use assemble::Assembler;
pub use field::Field;
pub use host_value::OnHost;
pub use optional::OptionalBatch;
pub use packed::{PackedBatch, PackedRow, add_to_row, empty_row};
pub use record::{FieldBatch, Record, RecordBatch, RecordField};
pub use sequence::{Masked, MaskedBatch, Padded, PaddedBatch, Ragged, RaggedBatch, padded_with_bytes};
pub use shaped::Shaped;
pub use traits::{ListItem, Sample, SingleColumn};

//! Many workers writing the rows of one batch at once, with no lock.
//!
//! A worker claims a [`Run`] of rows with one atomic add. Holding it is the proof that nobody else has those
//! rows, which lets it write them in a slot or in [`RowCells`].

mod claims;
mod slot;
mod writer;

pub use claims::{Claims, MAX_ROWS, RowCells, Run};
pub use slot::OpenSlot;
pub(crate) use slot::{FilledSlot, SlotMemory};
pub(crate) use writer::HostValues;
pub use writer::RowWriter;

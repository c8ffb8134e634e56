//! What a sample needs from its batch, and where each row of each column then lies in a slot.

mod batch;
mod column;
mod description;
mod frame;

pub(crate) use batch::{BatchLayout, Division, Format};
pub(crate) use column::Finish;
pub use column::{ColumnLayout, StagedColumn, Staging};
pub use description::{ColumnSpec, Description};
pub(crate) use description::{FieldKind, Stacking, Structure};
pub use frame::Frame;
pub(crate) use frame::{Margin, SIZE_BYTES, repeat};

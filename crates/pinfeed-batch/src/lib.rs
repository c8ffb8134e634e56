//! The batch format of [pinfeed](https://docs.rs/pinfeed): samples, their layout in a slot, and the
//! backends that take them. It knows nothing of orders, threads or files.
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.
//!
//! A `sample` describes its columns, which gives a batch its `layout`. The `ring` supplies a slot of that
//! layout, workers write its `rows`, and a `backend` turns its columns into tensors.

mod backend;
mod cast;
mod convert;
mod device;
mod element;
mod error;
mod host;
mod layout;
mod locality;
mod ndarray;
mod residence;
mod ring;
mod rows;
mod sample;
mod scratch;
mod secrets;
mod span;
mod target;

pub use backend::{Backend, Host};
pub use device::{DeviceStream, DeviceTensor, Gpu};
pub use element::{AnyElement, DType, Element};
pub use error::{BoxError, Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use host::HostTensor;
pub use layout::ColumnLayout;
pub use sample::{
    Field, FieldBatch, Masked, MaskedBatch, OnHost, OptionalBatch, PackedBatch, PackedRow, Padded,
    PaddedBatch, Ragged, RaggedBatch, Record, RecordBatch, RecordField, Sample, Shaped,
};
pub use scratch::Scratch;
pub use target::Target;

/// What pinfeed's other crates, and the code that `#[derive(Sample)]` writes, build on.
#[doc(hidden)]
pub mod internal {
    pub use crate::cast::Cast;
    pub use crate::convert::Conversion;
    pub use crate::device::{
        CopyObserver, Device, DeviceSlot, DeviceTicket, Framework, RingSettings, RingUsage, gpu, within,
    };
    pub use crate::error::{Mistake, error_of_sample, is_passing, keep_or, kind_of};
    pub use crate::layout::{ColumnSpec, Description, Frame, StagedColumn, Staging};
    pub use crate::locality::Locality;
    pub use crate::residence::{Residence, SharedBytes, StoredArray, StoredRow, StoredWindow};
    pub use crate::ring::{Ring, Ticket};
    pub use crate::rows::{Claims, MAX_ROWS, OpenSlot, RowCells, RowWriter, Run};
    pub use crate::sample::{Assembler, ListItem, SingleColumn, add_to_row, empty_row, padded_with_bytes};
    pub use crate::scratch::{new_scratch, shared_by};
    pub use crate::secrets::without_secrets;
    pub use crate::single_column_sample;
    pub use crate::span::{Span, Spanned};
}

//! The traits, order, pool, ring and loader of [pinfeed](https://docs.rs/pinfeed).
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.

mod batch;
mod context;
mod convert;
mod dataset;
mod element;
mod error;
mod extension;
mod loader;
mod ndarray;
mod order;
mod os;
mod panic;
mod pool;
mod report;
mod ring;
mod rng;
mod sample;
mod scratch;
mod stream;

pub use batch::{Fault, OnFault};
pub use context::Context;
pub use dataset::{Adapted, Concat, Dataset, FromFn, IntoDataset, Subset, Zip, from_fn, try_from_fn};
pub use element::{AnyElement, DType, Element};
pub use error::{BoxError, Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use loader::{Epoch, Epochs, Indexed, Launch, Loader, LoaderBuilder, State, Target};
pub use order::Order;
pub use report::{Memory, Report, SlowSample, Stages, Verdict, Waits};
pub use ring::{Backend, Host, HostTensor};
pub use rng::Rng;
pub use sample::{
    Field, Masked, MaskedBatch, OnHost, OptionalBatch, Padded, PaddedBatch, Ragged, RaggedBatch, Sample,
    Shaped,
};
pub use scratch::Scratch;
pub use stream::{Stream, StreamBatches, StreamLoader, Streamed};

/// What pinfeed's other crates, and the code that `#[derive(Sample)]` writes, build on.
#[doc(hidden)]
pub mod internal {
    pub use crate::batch::{Mistake, is_passing};
    pub use crate::context::decoding;
    pub use crate::convert::Conversion;
    pub use crate::dataset::check_index;
    pub use crate::error::sample_error;
    pub use crate::extension::{Extension, ExtensionUsage};
    pub use crate::forward_dataset_methods as forward;
    pub use crate::loader::extension_mut;
    pub use crate::report::{Span, Spanned};
    pub use crate::ring::{
        Buffer, ColumnLayout, CopyObserver, HostColumn, HostRing, HostSlot, Ring, RingUsage, RowWriter, Slot,
    };
    pub use crate::sample::{Assembler, ColumnSpec, Description, ListItem, SingleColumn};
    pub use crate::scratch::extension_of;
    pub use crate::stream::chunked_stream;
}

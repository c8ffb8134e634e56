//! The engine of [pinfeed](https://docs.rs/pinfeed): data sets, orders, the pool, the loaders and the report.
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.
//!
//! A `loader` plans steps, and the `engine` keeps them in flight. `make` turns each into tasks for the `pool`.
//! All of them add to the `meter`, from which the `report` is drawn.

mod context;
mod dataset;
mod engine;
mod extension;
mod fault;
mod lanes;
mod launch;
mod loader;
mod make;
mod meter;
mod moments;
mod ndarray;
mod order;
mod os;
mod outlook;
mod panic;
mod pool;
mod report;
mod rng;
mod source_share;
mod verdict;

pub use context::Context;
pub use dataset::{Adapted, Concat, Dataset, FromFn, IntoDataset, Split, Subset, Zip, from_fn, try_from_fn};
pub use fault::{Fault, OnFault};
pub use lanes::{Document, Lanes, Mixture, Packing, Part, PartReader, Positions, StreamSource};
pub use launch::Launch;
pub use loader::{
    Epoch, Epochs, Feed, Indexed, LaneLoader, LaneState, Laned, Loader, LoaderBuilder, State, Stream,
    StreamBatches, StreamLoader, Streamed, loader,
};
pub use moments::Moments;
pub use order::{Order, WhenEmpty};
pub use pinfeed_batch::{
    AnyElement, Backend, BoxError, DType, Element, Error, ErrorKind, Field, FieldBatch, Host, HostTensor,
    Masked, MaskedBatch, OnHost, OptionalBatch, PackedBatch, PackedRow, Padded, PaddedBatch, Ragged,
    RaggedBatch, Record, RecordBatch, RecordField, Result, Sample, Scratch, Shaped, Target, bf16, f16,
};
pub use report::{Memory, Report, SlowSample, Stages, Waits};
pub use rng::Rng;
pub use source_share::SourceShare;
pub use verdict::Verdict;

/// What pinfeed's other crates, and the code that `#[derive(Sample)]` writes, build on.
#[doc(hidden)]
pub mod internal {
    pub use pinfeed_batch::internal::*;

    pub use crate::context::decoding;
    pub use crate::dataset::{check_index, sample_error};
    pub use crate::extension::{Extension, ExtensionUsage, SourceFacts, extension_here, extension_of};
    pub use crate::forward_dataset_methods as forward;
    pub use crate::lanes::{marked, marked_with_columns};
    pub use crate::loader::{
        BatchQueue, DrivenLoader, chunked_stream, ending_with, extension_mut, with_whole_batches,
    };
    pub use crate::order::hash_values;
    pub use crate::outlook::Outlook;
}

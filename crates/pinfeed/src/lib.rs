//! A fast, reproducible data loader for tch training loops.

#[doc(hidden)]
pub use pinfeed_core::internal;
pub use pinfeed_core::{
    AnyElement, Backend, BoxError, Context, DType, Dataset, Element, Error, ErrorKind, Field, FromFn, Host,
    HostTensor, Masked, MaskedBatch, OnHost, OptionalBatch, Padded, PaddedBatch, Ragged, RaggedBatch, Result,
    Rng, Sample, Scratch, bf16, f16, from_fn, try_from_fn,
};
#[cfg(feature = "files")]
pub use pinfeed_files::{
    AnyArray, AnyRow, Array, ArrayFile, Cifar, Records, Row, TokenPairs, TokenWindows, Tokens,
};
#[cfg(feature = "files")]
pub use pinfeed_files::{Bytes, Storage};

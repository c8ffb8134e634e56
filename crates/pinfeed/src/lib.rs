//! A fast, reproducible data loader for tch training loops.

#[doc(hidden)]
pub use pinfeed_core::internal;
pub use pinfeed_core::{
    Adapted, AnyElement, Backend, BoxError, Concat, Context, DType, Dataset, Element, Epoch, Epochs, Error,
    ErrorKind, Fault, Field, FromFn, Host, HostTensor, Indexed, IntoDataset, Launch, Loader, LoaderBuilder,
    Masked, MaskedBatch, Memory, OnFault, OnHost, OptionalBatch, Order, Padded, PaddedBatch, Ragged,
    RaggedBatch, Report, Result, Rng, Sample, Scratch, SlowSample, Stages, State, Stream, StreamBatches,
    StreamLoader, Streamed, Subset, Target, Verdict, Waits, Zip, bf16, f16, from_fn, try_from_fn,
};
pub use pinfeed_derive::Sample;
#[cfg(feature = "files")]
pub use pinfeed_files::{
    AnyArray, AnyRow, Array, ArrayFile, ArrayFiles, ArrayFolder, Cifar, Records, Row, TokenPairs,
    TokenWindows, Tokens,
};
#[cfg(feature = "files")]
pub use pinfeed_files::{Bytes, Manifest, Storage, TarSample, TarShards};
#[cfg(feature = "replay")]
pub use pinfeed_replay::{
    Compressed, InsertError, Replay, ReplayBuilder, ReplayWriter, Sampled, SampledBatch,
};
#[cfg(feature = "tch")]
pub use pinfeed_tch::Tch;
#[cfg(feature = "vision")]
pub use pinfeed_vision::{
    CIFAR10, CIFAR100, IMAGENET, Image, ImageOptions, ImageTensor, IndexBuilder, IndexSummary, IntoImages,
    MNIST, Normalization, Padding, PixelLayout, Size, UNIT,
};
#[cfg(feature = "vision")]
pub use pinfeed_vision::{ImageFiles, ImageFolder, ImageManifest, ImageRows, ImageShards, ManifestOptions};

/// What most programs use: `use pinfeed::prelude::*`.
pub mod prelude {
    #[cfg(feature = "vision")]
    pub use crate::ImageFolder;
    #[cfg(feature = "tch")]
    pub use crate::Tch;
    #[cfg(feature = "files")]
    pub use crate::{Array, Tokens};
    #[cfg(feature = "vision")]
    pub use crate::{CIFAR10, CIFAR100, IMAGENET, Image, ImageOptions, IntoImages, MNIST, Normalization};
    pub use crate::{Dataset, Host, IntoDataset, Loader, Order, Sample, bf16, f16};
}

//! A fast, reproducible data loader for tch training loops, in place of PyTorch's `DataLoader`.
//!
//! ```no_run
//! # #[cfg(feature = "vision")] {
//! use pinfeed::prelude::*;
//!
//! let train = Loader::builder(ImageFolder::open("imagenet/train")?)
//!     .map(|(image, label), ctx| {
//!         let image = image.random_resized_crop(224, ctx).random_flip(ctx);
//!         (image.normalize::<bf16>(IMAGENET), label)
//!     })
//!     .batch_size(256)
//!     .shuffle(true)
//!     .build(Host)?; // with the `tch` feature: Tch::new(device)
//!
//! for epoch in train.epochs(90) {
//!     for batch in epoch {
//!         let (images, labels) = batch?;
//!     }
//! }
//! println!("{}", train.report());
//! # }
//! # Ok::<(), pinfeed::Error>(())
//! ```
//!
//! Start from [`Loader`] and [`LoaderBuilder`]. Implement [`Dataset`] for a source of your own, and
//! [`Field`] for a codec of your own.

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

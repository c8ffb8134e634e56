//! A fast, reproducible data loader for tch, candle and burn, in place of PyTorch's `DataLoader`.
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
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | set the batch size, workers, seed, ranks and what a bad sample does | [`LoaderBuilder`] |
//! | iterate, save the position and find the bottleneck | [`Loader`], [`State`], [`Report`] |
//! | load data of your own | [`Dataset`], [`from_fn`], or a `Vec` |
//! | split, join and pair data sets | the methods of [`Dataset`], and [`Split`] |
//! | find a mean and a deviation | [`Moments`] |
//! | know what a batch holds | [`Sample`](trait@Sample), and [`Padded`] for sequences |
//! | sample by weight, class or length | [`Order`] |
//! | load data that has no length | [`Stream`], [`StreamLoader`] |
//! | mix, pack and resume a stream, on any number of ranks | [`Lanes`], [`LaneLoader`], [`Mixture`], [`Packing`] |
//! | decode straight into the batch | [`Field`] |
//! | name a sample's fields at run time | [`Record`] |
//! | own the iterator, or wait with a time limit | [`Feed`] |
//! | deliver another library's tensors | [`Backend`], [`backend`] |
#![cfg_attr(
    feature = "files",
    doc = "| read `.npy`, safetensors, `torch.save` and the like | [`Array`], [`ArrayFile`], [`Cifar`] |
| read token files, tables and WebDataset shards | [`Tokens`], [`Manifest`], [`TarShards`] |
| fetch from URLs and slow file systems | [`FetchOptions`], [`DataFile`] |"
)]
#![cfg_attr(
    feature = "vision",
    doc = "| read and augment pictures | [`ImageFolder`], [`ImageManifest`], [`Image`] |
| make later epochs of pictures faster | [`ImageOptions`] |
| detect and segment | [`Coco`], [`Objects`], [`MaskFolder`] |
| keep 16 bits, floats and many channels | [`Raster`] |"
)]
#![cfg_attr(
    feature = "audio",
    doc = "| read sounds, and compute their features | [`Sound`], [`SoundFolder`], [`Mel`] |"
)]
//!
//! Workers are threads that share one data set. Every batch is a function of the seed, the epoch and its
//! position, so the number of workers never changes a bit. Each batch comes as a [`Result`], whose
//! [`Error`] names the bad sample. Searching these pages for a PyTorch name, such as `collate_fn` or
//! `sampler`, finds its counterpart.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `tch` | no | the `Tch` backend, for tensors on the CPU or a GPU, and `from_tensor`; it needs libtorch |
//! | `files` | yes | arrays, tokens, manifests and shards |
//! | `vision` | yes | images, their transforms and their sources |
//! | `audio` | no | `Sound`, for WAV, FLAC, MP3 and Ogg Vorbis, with its sources and log-mel features |
//! | `text` | yes | `Corpus`, for JSON Lines and text files |
//! | `tokenizers` | no | `Tokenizer`, for a `tokenizer.json` |
//! | `remote` | no | URLs wherever a path goes: S3, GCS, Azure, HTTP and the Hugging Face Hub |
//! | `parquet`, `zstd` | no | `Table` and `ImageTable`, for Parquet, Arrow and MDS; tar shards and text in zstd |
//! | `libdeflate`, `libwebp` | no | faster PNG and WebP |
//! | `ndarray-0_16`, `ndarray-0_17` | no | that ndarray's arrays as data sets, samples and views of a batch |
//! | `replay`, `replay-zstd` | no | `Replay`, a buffer for reinforcement learning |
//! | `load-libtorch-cuda` | yes | with `tch`, loads `libtorch_cuda`, without which libtorch sees no GPU |
//! | `cuda` | with `tch` | `backend::cuda`, the pinned ring for a backend of your own |
//! | `nvtx` | no | NVTX ranges around each stage |
//!
//! Without `tch`, batches arrive on the [`Host`] as [`HostTensor`]s. The crates `pinfeed-candle` and `pinfeed-burn`
//! have the backends for those libraries.
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(all(feature = "audio", feature = "parquet"))]
pub use pinfeed_audio::SoundTable;
#[cfg(feature = "audio")]
pub use pinfeed_audio::{
    LogMel, Mel, MelLog, MelOptions, MelScale, Sound, SoundFiles, SoundFolder, SoundLength, SoundManifest,
    SoundManifestOptions, SoundRows, SoundShards,
};
pub use pinfeed_core::{
    Adapted, AnyElement, Backend, BoxError, Concat, Context, DType, Dataset, Element, Epoch, Epochs, Error,
    ErrorKind, Fault, Feed, Field, FieldBatch, FromFn, Host, HostTensor, Indexed, IntoDataset, Launch,
    Loader, LoaderBuilder, Masked, MaskedBatch, Memory, OnFault, OnHost, OptionalBatch, Order, Padded,
    PaddedBatch, Ragged, RaggedBatch, Record, RecordBatch, RecordField, Report, Result, Rng, Sample, Scratch,
    Shaped, SlowSample, Stages, State, Stream, StreamBatches, StreamLoader, Streamed, Subset, Target,
    Verdict, Waits, Zip, bf16, f16, from_fn, loader, try_from_fn,
};
pub use pinfeed_core::{
    Document, LaneLoader, LaneState, Laned, Lanes, Mixture, Moments, PackedBatch, PackedRow, Packing, Part,
    PartReader, Positions, SourceShare, Split, StreamSource, WhenEmpty,
};
pub use pinfeed_derive::Sample;
#[cfg(feature = "files")]
pub use pinfeed_files::{
    AnyArray, AnyRow, Array, ArrayFile, ArrayFiles, ArrayFolder, Cifar, Records, Row, TokenPairs,
    TokenWindows, Tokens,
};
#[cfg(feature = "files")]
pub use pinfeed_files::{
    Bytes, Classes, DataFile, FetchOptions, Manifest, ManifestOptions, NumberTable, Storage, TarRecord,
    TarSample, TarShards,
};
#[cfg(feature = "replay")]
pub use pinfeed_replay::{
    Compressed, InsertError, Replay, ReplayBuilder, ReplayWriter, Sampled, SampledBatch,
};
#[cfg(feature = "parquet")]
pub use pinfeed_table::{Cell, Table, TableOptions, TableRow};
#[cfg(feature = "tch")]
pub use pinfeed_tch::{Tch, device_for, from_tensor};
#[cfg(feature = "text")]
pub use pinfeed_text::Corpus;
#[cfg(feature = "tokenizers")]
pub use pinfeed_text::{Tokenize, Tokenizer};
#[cfg(all(feature = "parquet", feature = "vision"))]
pub use pinfeed_vision::ImageTable;
#[cfg(feature = "vision")]
pub use pinfeed_vision::{
    AutoAugmentPolicy, Boxes, CIFAR10, CIFAR100, Float, IMAGENET, Image, ImageOptions, ImageTensor,
    IndexBuilder, IndexSummary, Interpolation, IntoImages, MNIST, Mask, Mix, Mixable, Normalization, PadMode,
    Padding, PixelLayout, Size, SoftLabel, Spread, TimmRandAugment, UNIT,
};
#[cfg(feature = "vision")]
pub use pinfeed_vision::{
    BoxFormat, ChannelAxis, Coco, CocoCategory, CocoOptions, IouCrop, Keypoints, MaskFolder,
    MaskFolderOptions, MaskStack, Objects, Raster, Targets, WideMask,
};
#[cfg(feature = "vision")]
pub use pinfeed_vision::{
    ImageFiles, ImageFolder, ImageManifest, ImageManifestOptions, ImageRows, ImageShards,
};

#[cfg(all(feature = "tch", feature = "load-libtorch-cuda"))]
pinfeed_tch::load_libtorch_cuda_before_main!();

/// [`Context`], by a name that `anyhow::Context` leaves free.
pub type SampleContext = Context;

/// [`Stream`], by a name that `futures::Stream` leaves free.
pub type SampleStream<T> = Stream<T>;

/// [`Array`], by a name that `ndarray::Array` leaves free.
#[cfg(feature = "files")]
pub type DataArray<E> = Array<E>;

/// What a [`Backend`] of your own needs.
pub mod backend {
    pub use pinfeed_batch::{Backend, ColumnLayout, DeviceStream, DeviceTensor, Gpu};
    #[cfg(feature = "cuda")]
    pub use pinfeed_cuda::cuda;
}

/// The prelude's traits alone, for their methods: `use pinfeed::traits::*` brings in no name that anyhow,
/// ndarray or futures has.
pub mod traits {
    #[cfg(feature = "tokenizers")]
    pub use crate::Tokenize as _;
    pub use crate::{Dataset, IntoDataset, Sample};
    #[cfg(feature = "vision")]
    pub use crate::{ImageOptions, IntoImages, Mix};
}

/// What the code that `#[derive(Sample)]` writes builds on. It is not part of the public API.
#[doc(hidden)]
pub mod internal {
    pub use pinfeed_core::internal::{Assembler, Description, ListItem, RowWriter};
}

/// What most programs use: `use pinfeed::prelude::*`.
pub mod prelude {
    #[cfg(feature = "tch")]
    pub use crate::Tch;
    // A new name here could clash with one from another glob in a program that builds today.
    #[cfg(feature = "tokenizers")]
    pub use crate::Tokenize as _;
    #[cfg(feature = "files")]
    pub use crate::{Array, Tokens};
    pub use crate::{
        BoxError, Context, Dataset, Host, HostTensor, IntoDataset, Loader, OnFault, Order, Padded, Sample,
        Stream, StreamLoader, bf16, f16,
    };
    #[cfg(feature = "vision")]
    pub use crate::{
        CIFAR10, CIFAR100, IMAGENET, Image, ImageOptions, IntoImages, MNIST, Normalization, UNIT,
    };
    #[cfg(feature = "vision")]
    pub use crate::{ImageFolder, ImageManifest, ImageTensor, Interpolation, Mix};
}

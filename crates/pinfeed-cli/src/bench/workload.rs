//! The workloads. They are those that the benchmarks give to other loaders.

use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Workload {
    /// Shuffle, decode, a random resized crop to 224, flip, normalise: f32 NCHW
    Train,
    /// The same without the normalisation: u8 NCHW
    TrainU8,
    /// As train, with TrivialAugmentWide, erasing of a tenth of the pictures, and MixUp
    Recipe,
    /// Decode, resize to 256, keep the central 224, normalise: f32 NCHW
    Eval,
    /// Shuffle, pad by 4, a random crop to 32, flip, normalise: f32 NCHW
    Cifar,
    /// Windows of 1,024 tokens at random offsets, 131,072 an epoch: i64
    Tokens,
    /// Shuffle, tokenise and pack raw text: i64 tokens and positions, and a mask
    Text,
    /// Group by aspect ratio, decode, resize to 800 by at most 1333, flip, normalise, pad: f32 NCHW, boxes and labels
    Detection,
    /// As detection, with a mask for each object
    Instances,
}

impl Workload {
    pub fn batch_size(self) -> usize {
        match self {
            Self::Cifar => 256,
            Self::Detection | Self::Instances => 8,
            _ => 64,
        }
    }
}

//! What can limit a training loop.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What limits a training loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The loop's own work. The loader keeps up.
    Model,
    /// Waiting for the disk, the network or the file system.
    Storage,
    /// Decoding, resizing and normalising.
    Decode,
    /// The user's closures, the computing in a data set's `get`, or a stream's producers.
    UserCode,
    /// The copy to the GPU.
    Copy,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

//! What the report says of a mixture.

use serde::{Deserialize, Serialize};

/// One source of a mixture.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceShare {
    /// The name that the mixture gave it.
    pub name: String,
    /// The share that its weight asks for.
    pub weight: f64,
    /// The share that it has had, in what the weights count.
    pub share: f64,
    /// How many of its samples were drawn: by all ranks from a data set, and by this loader from a stream.
    pub samples: u64,
    /// How often it has been gone through. A compressed file counts once it has been read to its end.
    pub passes: f64,
}

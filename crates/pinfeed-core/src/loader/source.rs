//! The options of a loader over a data set, which is a builder's default kind of source.

use std::fmt;
use std::sync::Arc;

use super::state::State;
use crate::Order;
use crate::make::Catalogue;

/// The source of a [`LoaderBuilder`](crate::LoaderBuilder) over a [`Dataset`](crate::Dataset).
pub struct Indexed {
    pub(super) catalogue: Arc<dyn Catalogue>,
    pub(super) samples: usize,
    pub(super) shuffle: bool,
    pub(super) order: Option<Order>,
    pub(super) rank: usize,
    pub(super) world: usize,
    pub(super) allow_uneven: bool,
    pub(super) read_ahead: bool,
    pub(super) resume: Option<State>,
}

impl fmt::Debug for Indexed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Indexed({} samples)", self.samples)
    }
}
